"""Boxed objects in photographs and in the frames of videos."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..recipe import USUAL_ODDS
from .labels import Box, Source
from .pictures import Picture
from .weighted import Weighted

SMALLEST = 11
"""Objects under this many pixels have boxes too coarse to learn from."""


@dataclass(frozen=True)
class Still:
    picture: Picture
    box: Box
    kind: str
    """The source and the category: objects of one kind serve as each other's lookalikes."""
    track: str | None
    """Shared by the views of one object in a video."""
    odds: float

    def is_near(self, other: "Still") -> bool:
        """Whether a crop around one object might show the other."""
        reach = 2.5 * max(*self.box[2:], *other.box[2:])
        return self.picture == other.picture and math.dist(self.box[:2], other.box[:2]) < reach


def stills_of(source: Source, held_out: bool) -> Iterator[Still]:
    for one in (one for one in source.pictures if one.held_out == held_out):
        for label in one.labels:
            x, y, w, h = label.box
            size = math.sqrt(max(w, 0) * max(h, 0))
            if label.ignored or label.half_hidden or size < SMALLEST or max(w, h) > 6 * min(w, h):
                continue
            # Favour objects whose boxes are sharp and whose outline is all in the picture.
            room = min(x, y, one.width - x - w, one.height - y - h)
            if room < -0.2 * min(w, h) - 1:
                continue
            odds = min(size / 32, 1) * (0.3 if room < 2 else 1) * (0.4 if label.difficult else 1)
            track = label.track and f"{source.name}/{label.track}"
            yield Still(one.picture, label.box, f"{source.name}/{label.category}", track, odds)


class Stills(Weighted[Still]):
    """Every usable object. `odds` say how often each source is drawn from."""

    def __init__(self, sources: list[Source], odds: dict[str, float], held_out: bool) -> None:
        items: list[Still] = []
        chances: list[float] = []
        for source in (source for source in sources if odds.get(source.name) != 0):
            stills = list(stills_of(source, held_out))
            total = sum(still.odds for still in stills) / odds.get(source.name, USUAL_ODDS)
            items += stills
            chances += [still.odds / total for still in stills]
        super().__init__(items, chances)
        self.related: dict[object, list[Still]] = defaultdict(list)
        for still in self.all:
            for key in (still.kind, (still.kind, still.picture), still.track):
                self.related[key].append(still)

    def again(self, still: Still, random: np.random.Generator) -> Still:
        """The same object: in any frame of its video, if it has one."""
        frames = self.related[still.track] if still.track else [still]
        return frames[random.integers(len(frames))]

    def lookalike(
        self, still: Still, random: np.random.Generator, same_picture: float = 0.6
    ) -> Still:
        """Another object of the same kind, more often than not from the same picture."""
        near = [other for other in self.related[still.kind, still.picture] if other is not still]
        choices = near if near and random.random() < same_picture else self.related[still.kind]
        other = choices[random.integers(len(choices))]
        same = other is still or (still.track is not None and other.track == still.track)
        return self.draw(random) if same else other
