"""Reads photographs and the frames of videos."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]

NEAR_FRAMES = 30
"""It is quicker to decode this many frames than to seek past them."""


class Picture(NamedTuple):
    path: Path
    frame: int | None = None
    """From 0, in a video."""

    def read(self) -> Image:
        return preloaded[self] if self in preloaded else decode_recent(self)


preloaded: dict[Picture, Image] = {}


def read_image(path: Path) -> Image:
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if image is None:
        raise ValueError(f"{path} is missing or is not an image")
    return np.asarray(image, np.uint8)


def decode(pictures: list[Picture]) -> dict[Picture, Image]:
    """Pictures of one file."""
    path, frames = pictures[0].path, sorted(p.frame for p in pictures if p.frame is not None)
    if not frames:
        return {pictures[0]: read_image(path)}
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    images, at = {}, 0
    for frame in frames:
        if frame - at > NEAR_FRAMES:
            video.set(cv2.CAP_PROP_POS_FRAMES, at := frame)
        for _ in range(frame - at):
            video.grab()
        (found, pixels), at = video.read(), frame + 1
        if not found:
            raise ValueError(f"{path} has no frame {frame + 1}")
        images[Picture(path, frame)] = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8)
    return images


@lru_cache(8)
def decode_recent(picture: Picture) -> Image:
    return decode([picture])[picture]


def preload(pictures: Iterable[Picture]) -> None:
    """Keep these decoded. Worker processes that are forked later share them."""
    files = defaultdict(list)
    for picture in set(pictures):
        files[picture.path].append(picture)
    with ThreadPoolExecutor() as pool:
        for images in pool.map(decode, files.values()):
            preloaded.update(images)
