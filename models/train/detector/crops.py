"""Crops of a scene: as the tracker takes them around a target, and as tiles of a whole frame."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..data.camera import GREY, palette, photograph
from ..data.stills import Image
from ..data.warp import Floats
from .recipe import DetectorRecipe
from .scenes import IGNORED, Scene

MOST_OBJECTS = 96
LEAST_INSIDE = 0.4
"""An object with less of its box in the crop is ignored."""


class Crop(NamedTuple):
    pixels: Image
    objects: Floats
    """`MOST_OBJECTS` rows of left, top, right, bottom and kind. Spare rows are empty boxes."""


def exposed(pixels: Image, side: int, random: np.random.Generator) -> Image:
    """In colour, monochrome or inverted, and now and then at dusk."""
    look = random.random()
    pixels = photograph(pixels, GREY if look < 0.2 else palette(random), side, random)
    if look < 0.07:
        pixels = 255 - pixels
    if random.random() < 0.1:
        noise = random.standard_normal((side, side, 1), np.float32) * random.uniform(0, 2)
        pixels = np.clip(pixels * random.uniform(0.12, 0.45) + noise, 0, 255).astype(np.uint8)
    return pixels


def cut(
    image: Image,
    scene: Scene,
    centre: Floats,
    scale: float,
    sensed: float,
    side: int,
    random: np.random.Generator,
) -> Crop:
    """`scale` is crop pixels to one of the image's, and `sensed` sensor pixels to the crop's."""
    stretch = math.exp(random.normal(0, 0.06))
    gains = scale * np.array([stretch * random.choice([-1, 1]), 1 / stretch])
    offset = side / 2 - gains * centre
    small = max(round(side * sensed), 16)
    # Where it shrinks, sample finely and average.
    fine = small * min(math.ceil(side / small / scale - 0.2), 3)
    g, o = gains * fine / side, offset * fine / side
    affine = np.column_stack([np.diag(g), o + g / 2 - 0.5])
    pixels = cv2.warpAffine(image, affine, (fine, fine), borderMode=cv2.BORDER_REPLICATE)
    pixels = cv2.resize(pixels, (small, small), interpolation=cv2.INTER_AREA)

    corner, extent, kinds = scene.objects[:, :2], scene.objects[:, 2:4], scene.objects[:, 4]
    ends = np.stack([corner, corner + extent]) * gains + offset
    whole = np.concatenate([ends.min(0), ends.max(0)], 1)
    boxes = whole.clip(0, side)
    area, full = ((b[:, 2:] - b[:, :2]).prod(1) for b in (boxes, whole))
    kinds = np.where((area < LEAST_INSIDE * full) | (area * sensed**2 < 12), IGNORED, kinds)
    kept = np.column_stack([boxes, kinds])[np.argsort(-area)[: min((area > 0).sum(), MOST_OBJECTS)]]
    objects = np.zeros((MOST_OBJECTS, 5), np.float32)
    objects[: len(kept)] = kept
    return Crop(exposed(np.asarray(pixels, np.uint8), side, random), objects)


def crop_pair(
    scene: Scene, kind: int, recipe: DetectorRecipe, random: np.random.Generator
) -> tuple[Crop, Crop]:
    """A tracker's crop, then a tile at about the picture's own scale or less."""
    image, side = scene.read(), recipe.side
    boxes = scene.objects[scene.objects[:, 4] == kind, :4]
    sizes = np.sqrt(boxes[:, 2:].prod(1)).clip(1)
    odds = np.minimum(sizes, 32).astype(float) ** 2
    near, far = random.choice(len(boxes), p=odds / odds.sum()), random.integers(len(boxes))

    def around(index: int, scale: float, reach: float) -> Floats:
        middle = boxes[index, :2] + boxes[index, 2:] / 2
        if random.random() < 0.1:
            return np.asarray(random.uniform(0, image.shape[1::-1]), np.float32)
        return np.asarray(middle + random.uniform(-reach, reach, 2) * side / scale, np.float32)

    size = recipe.target * math.exp(random.normal(0, 0.3))
    scale = min(size / sizes[near], 6)
    pixels = math.exp(random.uniform(math.log(10), math.log(44))) if random.random() < 0.3 else size
    sensed = min(pixels / size, 1 / scale, 1)
    tracked = cut(image, scene, around(near, scale, 0.25), scale, sensed, side, random)
    scale = min(math.exp(random.uniform(-0.25, 0.45)), random.uniform(16, 90) / sizes[far])
    scale = max(scale, min(side / min(image.shape[:2]), 0.6))
    return tracked, cut(image, scene, around(int(far), scale, 0.35), scale, 1, side, random)
