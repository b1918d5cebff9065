"""Annotated videos, in the layouts of GOT-10k and LaSOT."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .formats import choose_sources
from .formats.text import read_numbers, read_words
from .warp import Floats
from .weighted import Weighted

FEWEST_FRAMES, FEWEST_VISIBLE = 20, 13


@dataclass(frozen=True)
class Video:
    images: Path
    boxes: Floats
    visible: NDArray[np.intp]
    """The frames, from 0, in which the target can be seen."""


def frame_path(images: Path, frame: int) -> Path:
    return images / f"{frame + 1:08}.jpg"


def read_track(folder: Path, images: Path, flags: dict[str, bool]) -> Video:
    """`flags` names files of one value a frame, and whether a visible target has it above 0."""
    path = folder / "groundtruth.txt"
    numbers = read_numbers(path)
    if len(numbers) == 0 or len(numbers) % 4:
        raise ValueError(f"{path} does not hold four numbers a row")
    boxes = numbers.reshape(-1, 4)
    count = len(boxes)
    if not frame_path(images, count - 1).exists() or frame_path(images, count).exists():
        raise ValueError(f"{path} has {count} rows, but {images} has another number of frames")
    visible = np.isfinite(boxes).all(1) & (boxes[:, 2:] > 0).all(1)
    for name, wanted in flags.items():
        values = read_numbers(folder / name)
        if len(values) != count:
            raise ValueError(f"{folder / name} has {len(values)} values for {count} frames")
        visible &= (values > 0) == wanted
    return Video(images, boxes, np.flatnonzero(visible))


def got10k(root: Path, held_out: bool, excluded: set[str]) -> Iterator[Video]:
    split = root / ("val" if held_out else "train")
    for name in read_words(split / "list.txt") if split.exists() else []:
        if name not in excluded:
            flags = {"absence.label": False, "cover.label": True}
            yield read_track(split / name, split / name, flags)


def lasot(root: Path, held_out: bool, excluded: set[str]) -> Iterator[Video]:
    """Its folders mix both splits, so only a list keeps the test videos out of training."""
    if not (root / "training_set.txt").exists():
        raise ValueError(f"{root} needs LaSOT's training_set.txt, to keep its test videos out")
    for name in [] if held_out else read_words(root / "training_set.txt"):
        if name not in excluded:
            folder = root / name.rpartition("-")[0] / name
            flags = {"full_occlusion.txt": False, "out_of_view.txt": False}
            yield read_track(folder, folder / "img", flags)


READERS = {"got10k": got10k, "lasot": lasot}


def layout_of(folder: Path) -> str | None:
    if (folder / "train" / "list.txt").exists():
        return "got10k"
    return "lasot" if any(folder.glob("*/*/full_occlusion.txt")) else None


class Videos(Weighted[Video]):
    """Every usable video under a folder that holds one folder per data set."""

    def __init__(
        self, root: Path, without: list[str], odds: dict[str, float], held_out: bool = False
    ) -> None:
        layouts = {path.name: layout for path in root.iterdir() if (layout := layout_of(path))}
        items: list[Video] = []
        chances: list[float] = []
        for folder in choose_sources(root, set(layouts), without, "GOT-10k's or LaSOT's layout"):
            layout, listed = layouts[folder.name], folder / "exclude.txt"
            excluded = set(read_words(listed) if listed.exists() else [])
            videos = [
                video
                for video in READERS[layout](folder, held_out, excluded)
                if len(video.boxes) >= FEWEST_FRAMES and len(video.visible) >= FEWEST_VISIBLE
            ]
            items += videos
            chances += [odds.get(layout, 1) / len(videos) for _ in videos]
        super().__init__(items, chances)
