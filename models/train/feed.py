"""Brings each step its batch, through the frozen backbone where there is one."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from torch.utils.data import DataLoader

from .data.batches import Batch, Batches, Examples, ObjectView, join
from .data.clips import draw_clips
from .data.crops import Crop, draw_crops
from .data.labels import Source
from .data.scenes import Scenes
from .data.sources import Data
from .data.stills import SMALLEST, Stills
from .data.videos import Videos
from .data.views import draw_stills
from .network.backbone import Backbone
from .recipe import Footage, Recipe
from .team import Team

REPLAY_DEPTH = 100


def of_footage(videos: Videos, footage: Footage, recipe: Recipe, groups: int) -> Batches | None:
    def draw(random: np.random.Generator) -> tuple[list[ObjectView], list[Crop]]:
        return draw_clips(videos, recipe.views, footage.gap, groups, random), []

    return Batches(draw, recipe.views.count, recipe.schedule.seed) if videos.all else None


def of_pictures(
    sources: list[Source], held_out: bool, recipe: Recipe, groups: int
) -> Batches | None:
    views, detection = recipe.views, recipe.detection
    stills = Stills(sources if groups else [], views.odds, held_out)
    odds = (detection.odds, detection.tile_odds) if detection else ()
    scenes = [Scenes(sources, detection, own, held_out) for own in odds if detection]

    def draw(random: np.random.Generator) -> tuple[list[ObjectView], list[Crop]]:
        crops = draw_crops(scenes[0], scenes[1], detection, views.side, random) if detection else []
        return draw_stills(stills, views, groups, random), crops

    usable = (stills.all or not groups) and all(own.all for own in scenes)
    return Batches(draw, views.count, recipe.schedule.seed) if usable else None


class Feed:
    frozen: Backbone | None = None
    """Set when the backbone is not trained, so that its maps can be made ahead and replayed."""

    def __init__(self, data: Data, recipe: Recipe, team: Team, workers: int) -> None:
        root, without = data.root, data.without
        self.schedule, self.team, self.workers = recipe.schedule, team, workers
        self.groups = groups = team.share(recipe.schedule.groups) if recipe.schedule.groups else 0
        footage = recipe.footage
        if footage and (data.frames or data.preload):
            raise ValueError("--frames and --preload do not apply to GOT-10k and LaSOT")
        sources = [] if footage else data.sources(recipe)
        batches, checks = (
            of_footage(Videos(root, without, footage.odds, held_out), footage, recipe, groups)
            if footage
            else of_pictures(sources, held_out, recipe, groups)
            for held_out in (False, True)
        )
        if batches is None:
            need = f"the tracker needs boxes of at least {SMALLEST} pixels"
            raise ValueError(f"{root} holds no object that can be trained on: {need}")
        self.data, self.checks = batches, checks if team.leads else None

    def prepare(self, examples: Examples) -> Batch | Examples:
        pixels, truth = examples.to(self.team.device)
        return Batch(self.frozen(pixels), truth) if self.frozen else Examples(pixels, truth)

    def first(self, batches: Batches, pictures: int, most: int) -> list[Examples]:
        """The first batches: as many as hold that many pictures, but no more than `most`."""
        found = [batches[0]]
        found += [batches[i] for i in range(1, min(-(-pictures // len(found[0].pixels)), most))]
        return found

    def held_out(self) -> list[Batch | Examples]:
        count = self.schedule.held_out
        found = self.first(self.checks, count, 30) if self.checks and count else []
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
            # Workers share the preloaded pictures, and `draw` cannot be pickled.
            multiprocessing_context="fork" if self.workers else None,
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
