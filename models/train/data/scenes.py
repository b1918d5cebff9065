"""Pictures with all their objects boxed, for the detector."""

from dataclasses import dataclass

import numpy as np

from ..recipe import KINDS, USUAL_ODDS, Detection
from .labels import Labelled, Source
from .pictures import Picture
from .warp import Floats
from .weighted import Weighted

IGNORED = -1
"""The kind of a region in which a detection is neither right nor wrong."""
KIND_ODDS = np.array([0.55, 0.27, 0.18])
"""How often a crop is placed on an object of each kind."""


@dataclass(frozen=True)
class Scene:
    picture: Picture
    objects: Floats
    """Rows of x, y, width, height and kind."""
    labelled: tuple[bool, ...]
    """For each kind, whether the source boxes it, so that its absence can be learned."""


def objects_of(one: Labelled, detection: Detection) -> Floats:
    rows = [
        [
            *label.box,
            IGNORED if label.ignored or label.difficult else detection.kind_of(label.category),
        ]
        for label in one.labels
    ]
    return np.array(rows, np.float32).reshape(-1, 5)


class Scenes(Weighted[tuple[Scene, int]]):
    """Each scene with each kind that it holds, drawn as the square root of their count."""

    def __init__(
        self, sources: list[Source], detection: Detection, odds: dict[str, float], held_out: bool
    ) -> None:
        items: list[tuple[Scene, int]] = []
        chances: list[float] = []
        for source in (source for source in sources if odds.get(source.name) != 0):
            boxed = {detection.kind_of(category) for category in source.categories}
            labelled = tuple(kind in boxed for kind in range(len(KINDS)))
            pictures = [one for one in source.pictures if one.held_out == held_out]
            scenes = [Scene(one.picture, objects_of(one, detection), labelled) for one in pictures]
            counts = [
                [(s.objects[:, 4] == kind).sum() for s in scenes] for kind in range(len(KINDS))
            ]
            weights = np.sqrt(counts)
            shares, totals = KIND_ODDS * weights.any(1), weights.sum(1)
            for kind, index in zip(*weights.nonzero(), strict=True):
                items.append((scenes[index], int(kind)))
                share = shares[kind] / shares.sum() * weights[kind, index] / totals[kind]
                chances.append(odds.get(source.name, USUAL_ODDS) * share)
        super().__init__(items, chances)
