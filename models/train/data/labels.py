"""Labelled pictures, whatever format their labels came in."""

import zlib
from dataclasses import dataclass

from .pictures import Picture

Box = tuple[float, float, float, float]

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


@dataclass(frozen=True)
class Labelled:
    picture: Picture
    width: int
    height: int
    labels: list[Label]
    held_out: bool = False


@dataclass(frozen=True)
class Source:
    name: str
    categories: list[str]
    """All that it boxes, so that their absence can be learned too."""
    pictures: list[Labelled]


def is_held_out(scene: str) -> bool:
    return zlib.crc32(scene.encode()) % HELD_OUT == 0
