"""Batches of views and their backbone maps. A batch's number alone decides its contents."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ..network.backbone import Maps
from .crops import Crop
from .decoding import Image
from .warp import Floats


class ObjectView(NamedTuple):
    pixels: Image
    box: Floats
    repainted: bool = False
    """Whether this shows a twin of the object in other colours, and not the object."""


Draw = Callable[[np.random.Generator], tuple[list[ObjectView], list[Crop]]]
"""Gives every view of each of a batch's objects, and the detector's crops and tiles."""


class Truth(NamedTuple):
    boxes: Tensor
    """[groups, views, 4]"""
    repainted: Tensor
    """[groups, views]"""
    objects: Tensor
    """[crops, objects, 5]"""
    labelled: Tensor
    """[crops, kinds]"""


class Examples(NamedTuple):
    pixels: Tensor
    """Of all views, group by group, and then of the detector's crops."""
    truth: Truth

    def to(self, device: torch.device) -> "Examples":
        pixels, *truth = (part.to(device, non_blocking=True) for part in (self.pixels, *self.truth))
        return Examples(pixels, Truth(*truth))


class Batch(NamedTuple):
    """Examples after a frozen backbone."""

    maps: Maps
    truth: Truth


def join(batches: list[Batch]) -> Batch:
    maps, truths = (
        [torch.cat(parts) for parts in zip(*half, strict=True)]
        for half in zip(*batches, strict=True)
    )
    return Batch(Maps(*maps), Truth(*truths))


class Batches(Dataset[Examples]):
    def __init__(self, draw: Draw, views: int, seed: int) -> None:
        self.draw, self.views, self.seed = draw, views, seed

    def __getitem__(self, index: int) -> Examples:
        cv2.setNumThreads(0)
        views, crops = self.draw(np.random.default_rng([self.seed, index]))
        pixels = np.stack([view.pixels for view in views] + [crop.pixels for crop in crops])
        parts = (
            np.array([view.box for view in views], np.float32).reshape(-1, self.views, 4),
            np.array([view.repainted for view in views], bool).reshape(-1, self.views),
            np.array([crop.objects for crop in crops], np.float32),
            np.array([crop.labelled for crop in crops], bool),
        )
        truth = Truth(*map(torch.from_numpy, parts))
        return Examples(torch.from_numpy(pixels).permute(0, 3, 1, 2), truth)
