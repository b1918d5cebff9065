"""Places an object in a crop, turned, stretched and bent as it might be in another frame."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .decoding import Image
from .labels import Box

Floats = NDArray[np.float32]


class Placed(NamedTuple):
    pixels: Image
    box: Floats
    u: Floats
    v: Floats
    """Each pixel's place on the object, whose box runs from -1 to 1 on both axes."""


def span_of(places: Floats, length: int, margin: float) -> tuple[int, int]:
    """The pixels of a row that are read from, with all that a mirrored border repeats."""
    low, high = float(places.min()) - margin, float(places.max()) + margin
    return max(int(min(low, 2 * length - high)), 0), min(int(max(high, -low)) + 1, length)


def place(
    image: Image,
    box: Box,
    side: int,
    size: float,
    centre: tuple[float, float] | None,
    pose: NDArray[np.float64],
    random: np.random.Generator,
) -> Placed:
    """Draw the object `size` pixels large at `centre`, or anywhere that it mostly fits."""
    x, y, w, h = box
    angle = random.normal(0, random.choice([0.1, 0.35, 1.2], p=[0.72, 0.2, 0.08]))
    stretch = math.exp(random.normal(0, 0.11 if random.random() < 0.85 else 0.28))
    cos, sin = math.cos(angle), math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) @ np.diag([stretch, 1 / stretch]) @ pose
    # Objects are rounder than their boxes, so a turned box grows as a superellipse's does.
    extent = (np.abs(linear * (w, h)) ** 1.6).sum(1) ** (1 / 1.6)
    scale = size / math.sqrt(extent.prod())
    linear, extent = linear * scale, extent * scale
    slack = np.maximum((side - extent) / 2 - side / 16, side / 20)
    middle = np.array(centre) if centre else side / 2 + random.uniform(-1, 1, 2) * slack

    back = (np.linalg.inv(linear) / [[w / 2], [h / 2]]).astype(np.float32)
    columns, rows = (np.arange(side) + 0.5 - middle[:, None]).astype(np.float32)
    u = back[0, 0] * columns + back[0, 1] * rows[:, None]
    v = back[1, 0] * columns + back[1, 1] * rows[:, None]
    # The bend vanishes on the sides of the box, which therefore stays tight.
    bend = cv2.resize(
        random.normal(0, random.uniform(0, 0.16), (7, 7, 2)).astype(np.float32),
        (side, side),
        interpolation=cv2.INTER_CUBIC,
    )
    source_x = x + w / 2 * (1 + u + bend[..., 0] * np.maximum(1 - u * u, 0))
    source_y = y + h / 2 * (1 + v + bend[..., 1] * np.maximum(1 - v * v, 0))
    source: cv2.typing.MatLike = image
    if scale < 0.7:
        height, width = image.shape[:2]
        left, right = span_of(source_x, width, 2 / scale)
        top, bottom = span_of(source_y, height, 2 / scale)
        image, width, height = image[top:bottom, left:right], right - left, bottom - top
        source_x, source_y = source_x - left, source_y - top
        smaller = (max(round(width * scale * 1.3), 2), max(round(height * scale * 1.3), 2))
        source = cv2.resize(image, smaller, interpolation=cv2.INTER_AREA)
        source_x, source_y = source_x * (smaller[0] / width), source_y * (smaller[1] / height)
    # A mirrored border is better clutter, but would show a target twice.
    border = cv2.BORDER_REFLECT if centre else cv2.BORDER_REPLICATE
    pixels = cv2.remap(source, source_x - 0.5, source_y - 0.5, cv2.INTER_LINEAR, borderMode=border)
    placed = np.concatenate([middle - extent / 2, extent]).astype(np.float32)
    return Placed(np.asarray(pixels, np.uint8), placed, u, v)


def outline(placed: Placed, margins: NDArray[np.float64], power: int) -> Floats:
    """A soft mask of the object with a margin on each side: oval at power 2, squarer above."""
    left, top, right, bottom = (1 + margins).astype(np.float32)
    u = np.maximum(placed.u / right, -placed.u / left)
    v = np.maximum(placed.v / bottom, -placed.v / top)
    radius = (u * u) ** (power // 2) + (v * v) ** (power // 2)
    mask: Floats = np.clip(1 + (1 - radius) * np.float32(4 / power), 0, 1)
    return mask


def blend(front: Image, behind: Image, mask: Floats) -> Image:
    return np.asarray(cv2.blendLinear(front, behind, mask, 1 - mask), np.uint8)
