"""Brings each step its batch, through the frozen backbone where there is one."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from torch.utils.data import DataLoader

from .data.batches import Batch, Batches, Examples, join
from .data.clips import draw_clips
from .data.stills import Stills
from .data.videos import Videos
from .data.views import draw_stills
from .network.backbone import Backbone
from .recipe import Recipe
from .team import Team

REPLAY_DEPTH = 100
HELD_OUT_BATCHES = 30


def open_batches(
    root: Path, without: list[str], recipe: Recipe, groups: int, held_out: bool
) -> Batches | None:
    source: Stills | Videos
    if recipe.footage:
        source = Videos(root, without, recipe.footage.odds, held_out)
        draw = partial(draw_clips, source, recipe.views, recipe.footage.gap)
    else:
        source = Stills(root, without, held_out)
        draw = partial(draw_stills, source, recipe.views)
    return Batches(draw, groups, recipe.schedule.seed) if source.all else None


class Feed:
    frozen: Backbone | None = None
    """Set when the backbone is not trained, so that its maps can be made ahead and replayed."""

    def __init__(
        self, root: Path, without: list[str], recipe: Recipe, team: Team, workers: int
    ) -> None:
        self.schedule, self.team, self.workers = recipe.schedule, team, workers
        self.groups = team.share(recipe.schedule.groups)
        data = open_batches(root, without, recipe, self.groups, held_out=False)
        if data is None:
            raise ValueError(f"{root} holds no object that can be trained on")
        self.data = data
        self.checks = open_batches(root, without, recipe, self.groups, True) if team.leads else None

    def prepare(self, examples: Examples) -> Batch | Examples:
        pixels, *labels = examples.to(self.team.device)
        return Batch(self.frozen(pixels), *labels) if self.frozen else Examples(pixels, *labels)

    def held_out(self) -> list[Batch | Examples]:
        checks = self.checks
        return [self.prepare(checks[index]) for index in range(HELD_OUT_BATCHES)] if checks else []

    def batches(self, steps: range) -> Iterator[Batch | Examples]:
        team, schedule = self.team, self.schedule
        # On a CPU the workers run the frozen backbone too; they cannot use a GPU.
        on_cpu = team.device.type == "cpu"
        loader = DataLoader(
            self.data,
            batch_size=None,
            sampler=[step * team.size + team.rank for step in steps],
            num_workers=self.workers,
            collate_fn=self.prepare if on_cpu else None,  # type: ignore[arg-type]
            pin_memory=not on_cpu,
        )
        replay: deque[Batch] = deque(maxlen=REPLAY_DEPTH)
        count = schedule.replayed // schedule.groups
        for step, loaded in zip(steps, loader, strict=True):
            new = loaded if on_cpu else self.prepare(loaded)
            if count and isinstance(new, Batch):
                replay.append(new)
                picks = np.random.default_rng(step).integers(len(replay), size=count)
                new = join([new, *(replay[pick] for pick in picks)])
            yield new
