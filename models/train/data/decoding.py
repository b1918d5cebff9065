"""Decodes image files, and the frames of video files by their numbers."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base

Image = NDArray[np.uint8]

SIDEWAYS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""


def read_image(path: Path) -> Image:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
    if image is None:
        raise ValueError(f"{path} is not an image")
    return np.asarray(image, np.uint8)


def image_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_image` gives, from the header alone."""
    try:
        with PIL.Image.open(path) as image:
            if image.mode.startswith(("I", "F")):
                raise ValueError(f"{path} has more than 8 bits a pixel: convert it first")
            # A PNG's own method would decode it, in case its tags come last.
            turned = PIL.Image.Image.getexif(image).get(Base.Orientation) in SIDEWAYS
            swapped = turned and image.format != "TIFF"
            return (image.height, image.width) if swapped else image.size
    except PIL.UnidentifiedImageError:
        raise ValueError(f"{path} is not an image") from None


def open_video(path: Path) -> cv2.VideoCapture:
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    if not video.grab():
        raise ValueError(f"{path} is not a video that OpenCV can read")
    return video


def current_frame(video: cv2.VideoCapture) -> Image:
    return np.asarray(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB), np.uint8)


@cache
def video_size(path: Path) -> tuple[int, int]:
    height, width = current_frame(open_video(path)).shape[:2]
    return width, height


def too_short(path: Path, count: int, frame: int) -> ValueError:
    return ValueError(f"{path} has {count} frames, but its labels need {frame + 1}")


def read_frames(path: Path, frames: list[int]) -> Iterator[Image]:
    """These frames, which rise from 0, in one pass through the video."""
    video, at = open_video(path), 0
    for frame in frames:
        while at < frame:
            if not video.grab():
                raise too_short(path, at + 1, frames[-1])
            at += 1
        yield current_frame(video)


@cache
def frame_times(path: Path) -> list[float]:
    """In milliseconds. Finding them takes one pass through the video."""
    video = open_video(path)
    times = [video.get(cv2.CAP_PROP_POS_MSEC)]
    while video.grab():
        times.append(video.get(cv2.CAP_PROP_POS_MSEC))
    return times


@cache
def can_seek(path: Path) -> bool:
    return all(earlier < later for earlier, later in pairwise(frame_times(path)))


def seek_frame(path: Path, frame: int) -> Image:
    """OpenCV seeks as if the frame rate were constant, so its result is checked by the time."""
    wanted, video, lead = frame_times(path)[frame], open_video(path), 0
    while can_seek(path) and lead < wanted:
        video.set(cv2.CAP_PROP_POS_MSEC, wanted - lead)
        while (found := video.grab()) and video.get(cv2.CAP_PROP_POS_MSEC) < wanted:
            pass
        if found and video.get(cv2.CAP_PROP_POS_MSEC) == wanted:
            return current_frame(video)
        lead = 2 * lead + 500
    return next(read_frames(path, [frame]))
