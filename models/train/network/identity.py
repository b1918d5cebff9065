"""A short signature of the object in a box, by which lookalikes are told apart."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .dense_head import BINS, STRIDE
from .layers import precise_pool

WIDTH = 48
LENGTH = 64


class Identity(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.part = nn.Linear(channels, 2 * WIDTH, bias=False)
        self.place = nn.Parameter(torch.zeros(BINS * BINS, 2 * WIDTH))
        self.narrow = nn.Linear(2 * WIDTH, WIDTH)
        self.whole = nn.Linear(BINS * BINS * WIDTH, LENGTH)

    def forward(self, maps: Tensor, boxes: Tensor) -> Tensor:
        """Unit vectors [N, K, LENGTH] for boxes [N, K, 4] in maps [N, C, H, W]."""
        parts = precise_pool(maps, boxes, BINS, STRIDE).flatten(3).mT
        narrow = self.narrow((self.part(parts) + self.place).relu()).relu()
        return functional.normalize(self.whole(narrow.flatten(2)), dim=2)
