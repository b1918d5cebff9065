"""Boxed objects in photographs, read from folders of COCO-format annotations."""

import json
import math
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Box = tuple[float, float, float, float]

SMALLEST = 11
"""Objects under this many pixels have boxes too coarse to learn from."""
HELD_OUT = 40
"""One scene in this many is kept for validation."""
TRACK_ODDS = 6
"""Only objects from videos show how looks really change, and they are few."""


@dataclass(frozen=True)
class Still:
    path: Path
    box: Box
    kind: str
    """The source and the category: objects of one kind serve as each other's lookalikes."""
    track: str | None
    """Shared by the views of one object in a video."""
    odds: float

    def is_near(self, other: "Still") -> bool:
        """Whether a crop around one object might show the other."""
        reach = 2.5 * max(*self.box[2:], *other.box[2:])
        return self.path == other.path and math.dist(self.box[:2], other.box[:2]) < reach


def read_image(path: Path) -> Image:
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if image is None:
        raise ValueError(f"{path} is missing or is not an image")
    return np.asarray(image, np.uint8)


def choose_sources(root: Path, found: set[str], without: list[str], what: str) -> list[Path]:
    """The folders to train on, out of those `found` under `root`."""
    if unknown := set(without) - found:
        raise ValueError(f"{root} has no source named {', '.join(sorted(unknown))}")
    if not found - set(without):
        raise ValueError(f"{root} holds no folder with {what} to train on")
    return [root / name for name in sorted(found - set(without))]


def read_source(folder: Path, held_out: bool) -> list[Still]:
    data = json.loads((folder / "annotations.json").read_text(encoding="utf-8-sig"))
    images = {image["id"]: image for image in data["images"]}
    names = {category["id"]: category["name"] for category in data["categories"]}
    stills = []
    for label in data["annotations"]:
        image, (x, y, w, h) = images[label["image_id"]], label["bbox"]
        scene = str(image.get("scene", image.get("video_id", image["file_name"])))
        size = math.sqrt(max(w, 0) * max(h, 0))
        if (zlib.crc32(scene.encode()) % HELD_OUT == 0) != held_out or label.get("iscrowd"):
            continue
        if size < SMALLEST or max(w, h) > 6 * min(w, h) or label.get("occluded") == 2:
            continue
        # Favour objects whose boxes are sharp and whose outline is all in the picture.
        cut = min(x, y, image["width"] - x - w, image["height"] - y - h) < 2
        odds = min(size / 32, 1) * (0.3 if cut else 1) * (0.4 if label.get("difficult") else 1)
        track = f"{folder.name}/{scene}/{label['track_id']}" if "track_id" in label else None
        kind = f"{folder.name}/{names[label['category_id']]}"
        path = folder / "images" / image["file_name"]
        stills.append(Still(path, (x, y, w, h), kind, track, odds * (TRACK_ODDS if track else 1)))
    return stills


class Stills:
    """Every usable object under a folder that holds one folder per source."""

    def __init__(self, root: Path, without: list[str], held_out: bool = False) -> None:
        found = {path.parent.name for path in root.glob("*/annotations.json")}
        folders = choose_sources(root, found, without, "an annotations.json")
        self.all = [still for folder in folders for still in read_source(folder, held_out)]
        self.cumulative_odds = np.cumsum([still.odds for still in self.all])
        self.related: dict[object, list[Still]] = defaultdict(list)
        for still in self.all:
            for key in (still.kind, (still.kind, still.path), still.track):
                self.related[key].append(still)

    def draw(self, random: np.random.Generator) -> Still:
        point = random.uniform(0, self.cumulative_odds[-1])
        return self.all[int(np.searchsorted(self.cumulative_odds, point))]

    def again(self, still: Still, random: np.random.Generator) -> Still:
        """The same object: in any frame of its video, if it has one."""
        frames = self.related[still.track] if still.track else [still]
        return frames[random.integers(len(frames))]

    def lookalike(
        self, still: Still, random: np.random.Generator, same_picture: float = 0.6
    ) -> Still:
        """Another object of the same kind, more often than not from the same picture."""
        near = [other for other in self.related[still.kind, still.path] if other is not still]
        choices = near if near and random.random() < same_picture else self.related[still.kind]
        other = choices[random.integers(len(choices))]
        same = other is still or (still.track is not None and other.track == still.track)
        return self.draw(random) if same else other
