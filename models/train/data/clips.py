"""Views of one object from a video: a base frame, some before it and some after it."""

import math

import cv2
import numpy as np

from ..recipe import Views
from .batches import ObjectView
from .camera import GREY
from .decoding import Image, read_image
from .videos import Video, Videos, frame_path
from .warp import Floats

LEARNED_JITTER, TESTED_JITTER = (0.25, 3.0), (0.5, 4.5)
"""The deviation of a box's log sides, and the span of its centre in target sizes."""


def choose_frames(video: Video, views: Views, gap: int, random: np.random.Generator) -> list[int]:
    """The gap grows until there are visible frames on both sides of the base frame."""
    visible = video.visible
    while True:
        base = random.choice(visible)
        before = visible[(visible >= base - gap) & (visible < base)]
        after = visible[(visible > base) & (visible <= base + gap)]
        if len(before) and len(after):
            earlier = random.choice(before, views.learned - 1)
            return [base, *earlier, *random.choice(after, views.count - views.learned)]
        gap += 5


def crop(
    image: Image,
    box: Floats,
    views: Views,
    jitter: tuple[float, float],
    random: np.random.Generator,
) -> tuple[Image, Floats]:
    """A square around a jittered copy of the box, and the true box in it."""
    deviation, span = jitter
    factor = views.side / views.target
    size = math.sqrt((box[2:] * np.exp(random.normal(0, deviation, 2))).prod())
    centre = box[:2] + box[2:] / 2 + (random.random(2) - 0.5) * min(span, factor) * size
    extent = math.ceil(factor * size)
    corner = centre - extent / 2
    # Like the engine's crop, this averages a few taps where it shrinks.
    side = views.side * min(math.ceil(extent / views.side), 4)
    step = extent / side
    x, y = corner + step / 2 - 0.5
    fine = cv2.warpAffine(
        image,
        np.array([[step, 0, x], [0, step, y]]),
        (side, side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    pixels = cv2.resize(fine, (views.side, views.side), interpolation=cv2.INTER_AREA)
    placed = np.concatenate([box[:2] - corner, box[2:]]) * views.side / extent
    return np.asarray(pixels, np.uint8), placed.astype(np.float32)


def draw_clips(
    videos: Videos, views: Views, gap: int, count: int, random: np.random.Generator
) -> list[ObjectView]:
    seen = []
    for _ in range(count):
        video = videos.draw(random)
        colours = GREY if random.random() < 0.05 else np.eye(3)
        for index, frame in enumerate(choose_frames(video, views, gap, random)):
            jitter = LEARNED_JITTER if index < views.learned else TESTED_JITTER
            image = read_image(frame_path(video.images, frame))
            pixels, box = crop(image, video.boxes[frame], views, jitter, random)
            lit = cv2.transform(pixels, colours * random.uniform(0.8, 1.2))
            seen.append(ObjectView(np.asarray(lit, np.uint8), box))
    return seen
