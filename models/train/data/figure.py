"""Tells an object's pixels from its background's by colour, since the labels hold no masks."""

import cv2
import numpy as np

from .warp import Floats, Placed, outline

BINS = [8, 8, 8]
SPANS = [0, 256] * 3


def figure(placed: Placed) -> Floats:
    """A soft mask: the core of the box, and whatever else in it is rare just outside it."""
    u, v = np.abs(placed.u), np.abs(placed.v)
    radius, reach = u * u + v * v, np.maximum(u, v)
    pixels = [placed.pixels]
    inner, outer = (
        cv2.calcHist(pixels, [0, 1, 2], part.astype(np.uint8), BINS, SPANS) / max(part.sum(), 1)
        for part in (radius < 0.8, (reach > 1) & (reach < 1.7))
    )
    red, green, blue = np.moveaxis(placed.pixels >> 5, 2, 0)
    share = (inner / (inner + outer + 1e-6)).astype(np.float32)[red, green, blue]
    smooth = cv2.GaussianBlur(share, (0, 0), max(float(placed.box[2:].min()) / 30, 0.6))
    belief = 5 * (smooth - 0.3) + 2.5 * np.maximum(0.6 - radius, 0) - 0.5 * radius
    return np.asarray(np.clip(belief, 0, 1) * outline(placed, np.full(4, 0.05), 8), np.float32)
