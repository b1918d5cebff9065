"""Pictures with all their objects boxed: COCO-format photographs and MOTChallenge videos."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..data.stills import HELD_OUT, Image, choose_sources, read_image
from ..data.videos import read_numbers
from ..data.warp import Floats
from .recipe import KINDS, DetectorRecipe

IGNORED = -1
"""The kind of a region in which a detection is neither right nor wrong."""
KIND_ODDS = np.array([0.55, 0.27, 0.18])
"""How often a crop is placed on an object of each kind."""
LEAST_VISIBLE = 0.25
OCCLUDERS = (9, 10, 11)
"""MOTChallenge's classes for pillars and the like, which are background."""


@dataclass(frozen=True)
class Scene:
    read: Callable[[], Image]
    objects: Floats
    """Rows of x, y, width, height and kind."""
    labelled: tuple[bool, ...]
    """For each kind, whether the source boxes it, so that its absence can be learned."""
    held_out: bool = False


def photographs(folder: Path, recipe: DetectorRecipe) -> Iterator[Scene]:
    data = json.loads((folder / "annotations.json").read_text(encoding="utf-8-sig"))
    kinds = {category["id"]: recipe.kind_of(category["name"]) for category in data["categories"]}
    labelled = tuple(kind in kinds.values() for kind in range(len(KINDS)))
    rows = defaultdict(list)
    for label in data["annotations"]:
        unsure = label.get("iscrowd") or label.get("difficult")
        kind = IGNORED if unsure else kinds[label["category_id"]]
        rows[label["image_id"]].append([*label["bbox"], kind])
    for image in data["images"]:
        scene = str(image.get("scene", image["file_name"]))
        yield Scene(
            partial(read_image, folder / "images" / image["file_name"]),
            np.array(rows[image["id"]], np.float32).reshape(-1, 5),
            labelled,
            zlib.crc32(scene.encode()) % HELD_OUT == 0,
        )


def read_frame(folder: Path, number: int) -> Image:
    """`number` counts from 1, in `img1/` or in `video.mp4`."""
    if (folder / "img1").is_dir():
        return read_image(folder / "img1" / f"{number:06}.jpg")
    video = cv2.VideoCapture(str(folder / "video.mp4"), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    video.set(cv2.CAP_PROP_POS_FRAMES, number - 1)
    found, pixels = video.read()
    if not found:
        raise ValueError(f"{folder / 'video.mp4'} has no frame {number}")
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8)


def truth_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*/gt.txt"), *folder.glob("*/gt/gt.txt")])


def video_frames(folder: Path) -> Iterator[Scene]:
    """Only pedestrians are boxed, and one who is mostly hidden is neither wanted nor wrong."""
    for path in truth_files(folder):
        numbers, video = read_numbers(path), folder / path.relative_to(folder).parts[0]
        if len(numbers) % 9:
            raise ValueError(f"{path} does not hold MOTChallenge's nine numbers a row")
        rows = numbers.reshape(-1, 9)
        rows = rows[~np.isin(rows[:, 7], OCCLUDERS)]
        hidden = (rows[:, 8] >= 0) & (rows[:, 8] < LEAST_VISIBLE)
        kinds = np.where((rows[:, 6] != 0) & (rows[:, 7] == 1) & ~hidden, 0, IGNORED)
        objects = np.column_stack([rows[:, 2:6], kinds]).astype(np.float32)
        for number in np.unique(rows[:, 0]):
            read = partial(read_frame, video, int(number))
            yield Scene(read, objects[rows[:, 0] == number], (True, False, False))


class Scenes:
    """Every scene under a folder that holds one folder per source."""

    def __init__(
        self, root: Path, without: list[str], recipe: DetectorRecipe, held_out: bool
    ) -> None:
        stills = {path.parent.name for path in root.glob("*/annotations.json")}
        found = stills | {path.name for path in root.iterdir() if truth_files(path)}
        self.all: list[tuple[Scene, int]] = []
        chances: list[float] = []
        for folder in choose_sources(root, found, without, "an annotations.json or a gt.txt"):
            scenes = photographs(folder, recipe) if folder.name in stills else video_frames(folder)
            kept = [scene for scene in scenes if scene.held_out == held_out]
            groups = [[s for s in kept if kind in s.objects[:, 4]] for kind in range(len(KINDS))]
            odds = KIND_ODDS * [bool(group) for group in groups]
            for kind, group in enumerate(groups):
                self.all += [(scene, kind) for scene in group]
                share = recipe.odds.get(folder.name, 10) * odds[kind]
                chances += [share / odds.sum() / len(group) for _ in group]
        self.cumulative_odds = np.cumsum(chances)

    def draw(self, random: np.random.Generator) -> tuple[Scene, int]:
        """A scene, and a kind of object that it holds."""
        point = random.uniform(0, self.cumulative_odds[-1])
        return self.all[int(np.searchsorted(self.cumulative_odds, point))]
