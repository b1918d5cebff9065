"""Crops of a scene: as the tracker takes them around a target, and as tiles of a whole frame."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..recipe import Detection
from .camera import GREY, degraded, enlarged, lit, palette
from .decoding import Image
from .scenes import IGNORED, Scene, Scenes
from .warp import Floats

MOST_OBJECTS = 96
LEAST_INSIDE = 0.4
"""An object with less of its box in the crop is ignored."""


class Crop(NamedTuple):
    pixels: Image
    objects: Floats
    """Rows of left, top, right, bottom and kind."""
    labelled: NDArray[np.bool_]


def log_uniform(low: float, high: float, random: np.random.Generator) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def exposed(pixels: Image, wear: float, random: np.random.Generator) -> Image:
    """In colour, monochrome or inverted, now and then at dusk, and degraded at odds of `wear`."""
    light = random.random()
    pixels = lit(pixels, GREY if light < 0.16 else palette(random), random)
    if random.random() < wear:
        pixels = degraded(pixels, random)
    if light < 0.06:
        pixels = 255 - pixels
    if random.random() < 0.07:
        noise = random.standard_normal((*pixels.shape[:2], 1), np.float32) * random.uniform(0, 2)
        pixels = np.clip(pixels * np.float32(random.uniform(0.12, 0.45)) + noise, 0, 255)
    return pixels.astype(np.uint8, copy=False)


def cut(
    scene: Scene,
    centre: Floats,
    scale: float,
    sensed: float,
    side: int,
    random: np.random.Generator,
) -> Crop:
    """`scale` is crop pixels to one of the image's, and `sensed` sensor pixels to the crop's.

    The pixels are the sensor's, and the boxes are in the crop's.
    """
    stretch = math.exp(random.normal(0, 0.06))
    gains = scale * np.array([stretch * random.choice([-1, 1]), 1 / stretch])
    offset = side / 2 - gains * centre
    small = max(round(side * sensed), 16)
    # Where it shrinks, sample finely and average.
    fine = small * min(max(math.ceil(side / small / scale - 0.4), 1), 3)
    g, o = gains * fine / side, offset * fine / side
    affine = np.column_stack([np.diag(g), o + g / 2 - 0.5])
    image = scene.picture.read()
    pixels = cv2.warpAffine(image, affine, (fine, fine), borderMode=cv2.BORDER_REPLICATE)
    pixels = cv2.resize(pixels, (small, small), interpolation=cv2.INTER_AREA)

    corner, extent, kinds = scene.objects[:, :2], scene.objects[:, 2:4], scene.objects[:, 4]
    ends = np.stack([corner, corner + extent]) * gains + offset
    whole = np.concatenate([ends.min(0), ends.max(0)], 1)
    boxes = whole.clip(0, side)
    area, full = ((b[:, 2:] - b[:, :2]).prod(1) for b in (boxes, whole))
    kinds = np.where((area < LEAST_INSIDE * full) | (area * sensed**2 < 12), IGNORED, kinds)
    objects = np.column_stack([boxes, kinds])[area > 0].astype(np.float32)
    return Crop(np.asarray(pixels, np.uint8), objects, np.array(scene.labelled))


def near(
    scene: Scene, box: Floats, reach: float, astray: float, random: np.random.Generator
) -> Floats:
    """A point within `reach` of a box's centre or, at odds of `astray`, anywhere in the picture."""
    if random.random() < astray:
        return np.asarray(random.uniform(0, scene.picture.read().shape[1::-1]), np.float32)
    return np.asarray(box[:2] + box[2:] / 2 + random.uniform(-reach, reach, 2), np.float32)


def boxes_of(scene: Scene, kind: int) -> tuple[Floats, Floats]:
    boxes = scene.objects[scene.objects[:, 4] == kind, :4]
    return boxes, np.sqrt(boxes[:, 2:].prod(1)).clip(1)


def tracker_crop(scenes: Scenes, side: int, target: float, random: np.random.Generator) -> Crop:
    scene, kind = scenes.draw(random)
    boxes, sizes = boxes_of(scene, kind)
    odds = np.minimum(sizes, 32).astype(float) ** 2
    own = random.choice(len(boxes), p=odds / odds.sum())
    size = target * math.exp(random.normal(0, 0.3))
    scale = min(size / sizes[own], 6)
    pixels = log_uniform(10, 44, random) if random.random() < 0.3 else size
    centre = near(scene, boxes[own], side / scale / 4, 0.12, random)
    crop = cut(scene, centre, scale, min(pixels / size, 1 / scale, 1), side, random)
    return crop._replace(pixels=enlarged(exposed(crop.pixels, 0.8, random), side))


def tile(scenes: Scenes, side: int, random: np.random.Generator) -> Crop:
    """At about the picture's own scale, or less where its objects are large."""
    scene, kind = scenes.draw(random)
    boxes, sizes = boxes_of(scene, kind)
    own = random.integers(len(boxes))
    scale = min(log_uniform(0.62, 1.7, random), log_uniform(16, 120, random) / sizes[own])
    scale = max(scale, min(0.7 * side / min(scene.picture.read().shape[:2]), 0.6))
    centre = near(scene, boxes[own], 0.4 * side / scale, 0.18, random)
    crop = cut(scene, centre, scale, 1, side, random)
    return crop._replace(pixels=exposed(crop.pixels, 0.3, random))


def mosaic(cell: Callable[[int], Crop], side: int) -> Crop:
    """Four crops in one."""
    half = side // 2
    a, b, c, d = cells = [cell(half) for _ in range(4)]
    pixels = np.vstack([np.hstack([a.pixels, b.pixels]), np.hstack([c.pixels, d.pixels])])
    shifts = np.array([[x, y, x, y, 0] for y in (0, half) for x in (0, half)], np.float32)
    objects = np.vstack([one.objects + shift for one, shift in zip(cells, shifts, strict=True)])
    return Crop(pixels, objects, np.logical_and.reduce([one.labelled for one in cells]))


def padded(crop: Crop) -> Crop:
    """With `MOST_OBJECTS` rows, the largest first. Spare rows are empty boxes."""
    area = (crop.objects[:, 2:4] - crop.objects[:, :2]).prod(1)
    kept = crop.objects[np.argsort(-area)[:MOST_OBJECTS]]
    objects = np.zeros((MOST_OBJECTS, 5), np.float32)
    objects[: len(kept)] = kept
    return crop._replace(objects=objects)


def draw_crops(
    cropped: Scenes, tiled: Scenes, detection: Detection, side: int, random: np.random.Generator
) -> list[Crop]:
    """The tracker's crops, then the tiles."""

    def crop_of(own: int) -> Crop:
        return tracker_crop(cropped, own, detection.target * (own / side) ** 0.4, random)

    def tile_of(own: int) -> Crop:
        return tile(tiled, own, random)

    makers = [crop_of] * detection.crops + [tile_of] * detection.tiles
    return [
        padded(mosaic(make, side) if random.random() < detection.mosaics else make(side))
        for make in makers
    ]
