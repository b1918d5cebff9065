"""Labelled pictures, whatever format their labels came in."""

import zlib
from dataclasses import dataclass

from .pictures import Picture

Box = tuple[float, float, float, float]

IGNORE = "ignore"
"""The category, in formats without a flag for it, of a region that is not learned from."""
HELD_OUT = 40
"""One scene in this many is kept for validation."""


@dataclass(frozen=True)
class Label:
    box: Box
    category: str
    track: str | None = None
    """Shared by the boxes of one object in a video."""
    ignored: bool = False
    """A region in which a detection is neither right nor wrong."""
    difficult: bool = False
    half_hidden: bool = False

    @staticmethod
    def named(box: Box, category: str, track: str | None) -> "Label":
        return Label(box, category, track, ignored=category.lower() == IGNORE)


@dataclass(frozen=True)
class Labelled:
    picture: Picture
    width: int
    height: int
    labels: list[Label]
    held_out: bool = False
    frame: tuple[str, int] | None = None
    """The name of the clip that it is part of, and its number there, from 1."""


@dataclass(frozen=True)
class Source:
    name: str
    categories: list[str]
    """All that it boxes, so that their absence can be learned too."""
    pictures: list[Labelled]

    @staticmethod
    def of(name: str, pictures: list[Labelled]) -> "Source":
        """A category that is listed but never boxed may just not have been labelled."""
        boxed = {label.category for one in pictures for label in one.labels if not label.ignored}
        return Source(name, sorted(boxed), pictures)


def box_of(x: float, y: float, width: float, height: float) -> Box:
    if min(width, height) < 0:
        raise ValueError(f"a box cannot be {width:g} wide and {height:g} high")
    return x, y, width, height


def bounds(outline: list[float]) -> Box:
    """The box around points that are given as x, y, x, y and so on."""
    xs, ys = outline[::2], outline[1::2]
    if len(xs) != len(ys) or len(xs) < 3:
        raise ValueError("an outline is at least three points, each an x and a y")
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def is_held_out(scene: str) -> bool:
    return zlib.crc32(scene.encode()) % HELD_OUT == 0
