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

Draw = Callable[[int, np.random.Generator], list[tuple[Image, Floats]]]
"""Gives every view, with its box, of that many objects."""


class Examples(NamedTuple):
    pixels: Tensor
    """Of all views, group by group."""
    boxes: Tensor
    """[groups, views, 4]"""

    def to(self, device: torch.device) -> "Examples":
        return Examples(*(part.to(device, non_blocking=True) for part in self))


class Batch(NamedTuple):
    """Examples after a frozen backbone."""

    maps: Maps
    boxes: Tensor


def join(batches: list[Batch]) -> Batch:
    maps = (torch.cat(parts) for parts in zip(*(batch.maps for batch in batches), strict=True))
    return Batch(Maps(*maps), torch.cat([batch.boxes for batch in batches]))


class Batches(Dataset[Examples]):
    def __init__(self, draw: Draw, groups: int, seed: int) -> None:
        self.draw, self.groups, self.seed = draw, groups, seed

    def __getitem__(self, index: int) -> Examples:
        cv2.setNumThreads(0)
        seen = self.draw(self.groups, np.random.default_rng([self.seed, index]))
        pixels = torch.from_numpy(np.stack([pixels for pixels, _ in seen])).permute(0, 3, 1, 2)
        boxes = torch.from_numpy(np.stack([box for _, box in seen]))
        return Examples(pixels, boxes.view(self.groups, -1, 4))
