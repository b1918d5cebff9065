"""Brings each step its batch, through the frozen backbone where there is one."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from torch.utils.data import DataLoader

from .data.batches import Batch, Batches, Examples, View, join
from .data.clips import draw_clips
from .data.crops import Crop, draw_crops
from .data.formats import read_sources
from .data.labels import Source
from .data.pictures import preload
from .data.scenes import Scenes
from .data.stills import Stills
from .data.videos import Videos
from .data.views import draw_stills
from .network.backbone import Backbone
from .recipe import Footage, Recipe
from .team import Team

REPLAY_DEPTH = 100
HELD_OUT_PICTURES = 1000


def of_footage(videos: Videos, footage: Footage, recipe: Recipe, groups: int) -> Batches | None:
    def draw(random: np.random.Generator) -> tuple[list[View], list[Crop]]:
        return draw_clips(videos, recipe.views, footage.gap, groups, random), []

    return Batches(draw, recipe.views.count, recipe.schedule.seed) if videos.all else None


def of_pictures(
    sources: list[Source], held_out: bool, recipe: Recipe, groups: int
) -> Batches | None:
    views, detection = recipe.views, recipe.detection
    stills = Stills(sources if groups else [], views.odds, held_out)
    odds = (detection.odds, detection.tile_odds) if detection else ()
    scenes = [Scenes(sources, detection, own, held_out) for own in odds if detection]

    def draw(random: np.random.Generator) -> tuple[list[View], list[Crop]]:
        crops = draw_crops(scenes[0], scenes[1], detection, views.side, random) if detection else []
        return draw_stills(stills, views, groups, random), crops

    usable = (stills.all or not groups) and all(own.all for own in scenes)
    return Batches(draw, views.count, recipe.schedule.seed) if usable else None


class Feed:
    frozen: Backbone | None = None
    """Set when the backbone is not trained, so that its maps can be made ahead and replayed."""

    def __init__(
        self, root: Path, without: list[str], recipe: Recipe, team: Team, workers: int
    ) -> None:
        self.schedule, self.team, self.workers = recipe.schedule, team, workers
        self.groups = groups = team.share(recipe.schedule.groups) if recipe.schedule.groups else 0
        footage = recipe.footage
        self.sources = [] if footage else read_sources(root, without)
        data, checks = (
            of_footage(Videos(root, without, footage.odds, held_out), footage, recipe, groups)
            if footage
            else of_pictures(self.sources, held_out, recipe, groups)
            for held_out in (False, True)
        )
        if data is None:
            raise ValueError(f"{root} holds no object that can be trained on")
        self.data, self.checks = data, checks if team.leads else None

    def preload(self) -> None:
        preload(one.picture for source in self.sources for one in source.pictures)

    def prepare(self, examples: Examples) -> Batch | Examples:
        pixels, truth = examples.to(self.team.device)
        return Batch(self.frozen(pixels), truth) if self.frozen else Examples(pixels, truth)

    def first(self, batches: Batches, pictures: int, most: int) -> list[Examples]:
        """The first batches: as many as hold that many pictures, but no more than `most`."""
        found = [batches[0]]
        found += [batches[i] for i in range(1, min(-(-pictures // len(found[0].pixels)), most))]
        return found

    def held_out(self) -> list[Batch | Examples]:
        found = self.first(self.checks, HELD_OUT_PICTURES, 30) if self.checks else []
        return [self.prepare(examples) for examples in found]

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
        count = schedule.replayed // max(schedule.groups, 1)
        for step, loaded in zip(steps, loader, strict=True):
            new = loaded if on_cpu else self.prepare(loaded)
            if count and isinstance(new, Batch):
                replay.append(new)
                picks = np.random.default_rng(step).integers(len(replay), size=count)
                new = join([new, *(replay[pick] for pick in picks)])
            yield new
