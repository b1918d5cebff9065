"""What light, motion, a sensor and a codec do to a picture."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from .decoding import Image

GREY = np.array([[0.299, 0.587, 0.114]] * 3)


def palette(random: np.random.Generator) -> NDArray[np.float64]:
    """A colour matrix for all views of one object, so that colour still tells objects apart."""
    saturation = 0 if random.random() < 0.08 else random.uniform(0.6, 1.3)
    order = random.permutation(3) if random.random() < 0.15 else np.arange(3)
    return np.asarray(GREY + saturation * (np.eye(3)[order] - GREY))


def lit(scene: Image, colours: NDArray[np.float64], random: np.random.Generator) -> Image:
    gain = math.exp(random.normal(0, 0.2)) * np.exp(random.normal(0, 0.03, (3, 1)))
    contrast = random.uniform(0.7, 1.15)
    offset = np.full((3, 1), 110 * (1 - contrast))
    return np.asarray(cv2.transform(scene, np.hstack([colours * contrast, offset]) * gain))


def degraded(scene: Image, random: np.random.Generator) -> Image:
    pixels: cv2.typing.MatLike = scene
    if random.random() < 0.2:
        streak = np.zeros((15, 15), np.float32)
        reach = random.uniform(0.5, max(min(len(scene) / 18, 7), 1))
        angle = random.uniform(0, math.pi)
        dx, dy = round(reach * math.cos(angle)), round(reach * math.sin(angle))
        cv2.line(streak, (7 - dx, 7 - dy), (7 + dx, 7 + dy), (1,))
        pixels = cv2.filter2D(pixels, -1, streak / streak.sum())
    elif random.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.4, 1))
    if random.random() < 0.2:
        noise = random.standard_normal((*pixels.shape[:2], 1), np.float32) * random.uniform(1, 8)
        pixels = np.clip(pixels + noise, 0, 255).astype(np.uint8)
    if random.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 95))]
        encoded = cv2.imencode(".jpg", pixels, quality)[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return np.asarray(pixels, np.uint8)


def enlarged(pixels: Image, side: int) -> Image:
    """As the tracker enlarges what the sensor saw."""
    return np.asarray(cv2.resize(pixels, (side, side), interpolation=cv2.INTER_LINEAR), np.uint8)
