"""Photographs and the frames of videos, decoded when needed or ahead of time."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from . import decoding
from .decoding import Image


class Picture(NamedTuple):
    path: Path
    frame: int | None = None
    """From 0, in a video."""

    def read(self) -> Image:
        return preloaded[self] if self in preloaded else decode(self)

    def size(self) -> tuple[int, int]:
        return (decoding.image_size if self.frame is None else decoding.video_size)(self.path)


preloaded: dict[Picture, Image] = {}


@lru_cache(8)
def decode(picture: Picture) -> Image:
    path, frame = picture
    return decoding.read_image(path) if frame is None else decoding.seek_frame(path, frame)


def frames_by_file(pictures: Iterable[Picture]) -> dict[Path, list[int]]:
    """A photograph has no frames."""
    files: dict[Path, set[int]] = defaultdict(set)
    for path, frame in pictures:
        files[path].update([] if frame is None else [frame])
    return {path: sorted(frames) for path, frames in files.items()}


def preload(pictures: Iterable[Picture]) -> None:
    """Keep these decoded. Worker processes that are forked later share them."""

    def load(path: Path, frames: list[int]) -> dict[Picture, Image]:
        if not frames:
            return {Picture(path): decoding.read_image(path)}
        images = zip(frames, decoding.read_frames(path, frames), strict=True)
        return {Picture(path, frame): image for frame, image in images}

    files = frames_by_file(pictures)
    with ThreadPoolExecutor() as pool:
        for images in pool.map(load, files, files.values()):
            preloaded.update(images)


def index_videos(pictures: Iterable[Picture]) -> None:
    """Find the times of the frames that are not preloaded, once for all worker processes."""
    for path, frames in frames_by_file(p for p in pictures if p not in preloaded).items():
        if frames and frames[-1] >= (count := len(decoding.frame_times(path))):
            raise decoding.too_short(path, count, frames[-1])
