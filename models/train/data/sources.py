"""The labelled pictures that a run uses, read and ready to be drawn from."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..recipe import KINDS, Recipe
from .formats import read_sources
from .labels import Source
from .pictures import index_videos, preload
from .selection import thinned, within

log = logging.getLogger(__name__)

LISTED_CATEGORIES = 12


def census(source: Source, recipe: Recipe) -> str:
    """Shows what was read, and which kind the detector takes each category for."""
    labels = (label for one in source.pictures for label in one.labels if not label.ignored)
    counts, detection = Counter(label.category for label in labels), recipe.detection
    boxes = [
        f"{count} {name}" + (f" (as {KINDS[detection.kind_of(name)]})" if detection else "")
        for name, count in counts.most_common(LISTED_CATEGORIES)
    ]
    more = [f"{len(counts) - len(boxes)} more categories"] * (len(counts) > len(boxes))
    held_out = sum(one.held_out for one in source.pictures)
    pictures = f"{len(source.pictures)} pictures, {held_out} held out"
    return f"{source.name}: {pictures}; boxes: {', '.join(boxes + more) or 'none'}"


@dataclass(frozen=True)
class Data:
    """What the command line says of the data."""

    root: Path
    without: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    preload: bool = False

    def sources(self, recipe: Recipe) -> list[Source]:
        sources = within(read_sources(self.root, self.without), self.frames)
        if recipe.video_gigabytes:
            sources = thinned(sources, recipe.video_gigabytes)
        for source in sources:
            log.info("%s", census(source, recipe))
        all = [one for source in sources for one in source.pictures]
        preload(
            one.picture for one in all if self.preload or (recipe.video_gigabytes and one.frame)
        )
        index_videos(one.picture for one in all)
        return sources
