"""Batches of views with their backbone maps. A step's number alone decides its contents."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ..network.backbone import Backbone, Maps
from ..recipe import Recipe
from .stills import Stills
from .views import Group


class Batch(NamedTuple):
    maps: Maps
    """Of all views, group by group."""
    boxes: Tensor
    """[groups, views, 4]"""


def join(batches: list[Batch]) -> Batch:
    maps = (torch.cat(parts) for parts in zip(*(batch.maps for batch in batches), strict=True))
    return Batch(Maps(*maps), torch.cat([batch.boxes for batch in batches]))


class Batches(Dataset[Batch]):
    def __init__(self, stills: Stills, recipe: Recipe, backbone: Backbone) -> None:
        self.stills, self.recipe, self.backbone = stills, recipe, backbone

    def __getitem__(self, index: int) -> Batch:
        cv2.setNumThreads(0)
        schedule, views = self.recipe.schedule, self.recipe.views
        random = np.random.default_rng([schedule.seed, index])
        groups = [Group(self.stills, views, random) for _ in range(schedule.groups)]
        seen = [group.view() for group in groups for _ in range(views.count)]
        pixels = torch.from_numpy(np.stack([pixels for pixels, _ in seen])).permute(0, 3, 1, 2)
        boxes = torch.from_numpy(np.stack([box for _, box in seen]))
        return Batch(self.backbone(pixels), boxes.view(len(groups), views.count, 4))
