"""Recolours a band of an object, which makes its twin in other clothes."""

import cv2
import numpy as np

from .figure import figure
from .warp import Placed, blend


class Paint:
    def __init__(self, grey: bool, random: np.random.Generator) -> None:
        self.level = random.random() < 0.7
        self.middle, self.half = random.uniform(-0.5, 0.5), random.choice([0.3, 0.45, 0.7, 2])
        direction = random.normal(0, 0 if grey else 1, 3) + random.normal(0, 0.7)
        self.shift = direction / np.linalg.norm(direction) * random.uniform(90 if grey else 45, 150)
        self.fitted = False

    def on(self, placed: Placed) -> Placed:
        across = placed.v if self.level else placed.u
        band = np.clip(8 * (self.half - np.abs(across - self.middle)), 0, 1)
        mask = np.asarray(figure(placed) * band, np.float32)
        if not self.fitted:
            # A shift past black or white would change nothing, so it is turned round.
            mean = np.array(cv2.mean(placed.pixels, (mask > 0.3).astype(np.uint8))[:3])
            self.shift *= np.where(np.abs(mean + self.shift - 128) > 118, -1, 1)
            self.fitted = True
        painted = cv2.transform(placed.pixels, np.hstack([np.eye(3), self.shift[:, None]]))
        return placed._replace(pixels=blend(np.asarray(painted, np.uint8), placed.pixels, mask))
