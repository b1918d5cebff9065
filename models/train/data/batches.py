"""Batches of views and their backbone maps. A batch's number alone decides its contents."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ..network.backbone import Maps
from .stills import Image
from .warp import Floats


class View(NamedTuple):
    pixels: Image
    box: Floats
    repainted: bool = False
    """Whether this shows a twin of the object in other colours, and not the object."""


Draw = Callable[[int, np.random.Generator], list[View]]
"""Gives every view of that many objects."""


class Examples(NamedTuple):
    pixels: Tensor
    """Of all views, group by group."""
    boxes: Tensor
    """[groups, views, 4]"""
    repainted: Tensor
    """[groups, views]"""

    def to(self, device: torch.device) -> "Examples":
        return Examples(*(part.to(device, non_blocking=True) for part in self))


class Batch(NamedTuple):
    """Examples after a frozen backbone."""

    maps: Maps
    boxes: Tensor
    repainted: Tensor


def join(batches: list[Batch]) -> Batch:
    maps, boxes, repainted = zip(*batches, strict=True)
    joined = Maps(*(torch.cat(parts) for parts in zip(*maps, strict=True)))
    return Batch(joined, torch.cat(boxes), torch.cat(repainted))


class Batches(Dataset[Examples]):
    def __init__(self, draw: Draw, groups: int, seed: int) -> None:
        self.draw, self.groups, self.seed = draw, groups, seed

    def __getitem__(self, index: int) -> Examples:
        cv2.setNumThreads(0)
        seen = self.draw(self.groups, np.random.default_rng([self.seed, index]))
        pixels, boxes, repainted = (
            torch.from_numpy(np.stack(parts)) for parts in zip(*seen, strict=True)
        )
        shape = (self.groups, -1)
        return Examples(pixels.permute(0, 3, 1, 2), boxes.view(*shape, 4), repainted.view(shape))
