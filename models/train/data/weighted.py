"""Weighted random choice."""

from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item")


class Weighted(Generic[Item]):
    """Items that are drawn in proportion to their chances."""

    def __init__(self, items: list[Item], chances: list[float]) -> None:
        self.all, self.cumulative = items, np.cumsum(chances)

    def draw(self, random: np.random.Generator) -> Item:
        point = random.uniform(0, self.cumulative[-1])
        return self.all[int(np.searchsorted(self.cumulative, point))]
