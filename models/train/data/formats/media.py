"""Finds the images or the video that a file of labels describes."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..labels import Label, Labelled, is_held_out
from ..pictures import Picture

IMAGE = re.compile(r"\.(jpe?g|png|bmp|webp|tiff?)$", re.IGNORECASE)
VIDEO = re.compile(r"\.(mp4|m4v|mkv|mov|avi|webm|ts|m2?ts|mpe?g|wmv|flv|mxf)$", re.IGNORECASE)
FRAME_NAME = re.compile(r"frame_(\d{6,})")
"""What CVAT calls the frames of a video, from 0."""


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def files_under(folder: Path) -> list[Path]:
    """In the order of the numbers in their names."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not is_hidden(name)]
        found += [Path(parent, name) for name in names if not is_hidden(name)]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def video_in(folder: Path) -> Path | None:
    videos = [p for p in folder.iterdir() if VIDEO.search(p.name) and not is_hidden(p.name)]
    videos = [path for path in videos if path.stem.lower() == "video"] or videos
    if len(videos) > 1:
        names = ", ".join(sorted(path.name for path in videos))
        raise ValueError(f'{folder} holds {names}: name the labelled one "video", as in video.mp4')
    return videos[0] if videos else None


class Media:
    """The pictures under a folder, by the names that CVAT's and YOLO's labels give them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.files = folder, files_under(folder)
        self.images: dict[str, list[Path]] = defaultdict(list)
        for path in self.files:
            if IMAGE.search(path.name):
                self.images[path.stem].append(path)

    @cached_property
    def video(self) -> Path | None:
        return video_in(self.folder)

    def find(self, name: str, subset: str = "") -> Picture:
        """`name` may lack its extension. Of several images with it, the likest path is taken."""
        wanted = PurePosixPath(subset, name.replace("\\", "/"))
        stem = IMAGE.sub("", wanted.name)

        def likeness(path: Path) -> tuple[int, bool]:
            folders = set(path.relative_to(self.folder).parts[:-1]) - {"images"}
            return -len(folders ^ set(wanted.parts[:-1])), path.name == wanted.name

        if paths := sorted(self.images.get(stem, []), key=likeness, reverse=True):
            if len(paths) > 1 and likeness(paths[0]) == likeness(paths[1]):
                raise ValueError(f"{name} could be {paths[0]} or {paths[1]}")
            return Picture(paths[0])
        if not (frame := FRAME_NAME.fullmatch(stem)):
            raise ValueError(f"{self.folder} holds no image named {stem}")
        if not self.video:
            raise ValueError(f"{self.folder} holds neither the video nor an image named {stem}")
        return Picture(self.video, int(frame[1]))

    def labelled(self, picture: Picture, labels: list[Label]) -> Labelled:
        """A video's frames are too much alike for any to be held out."""
        named = FRAME_NAME.fullmatch(picture.path.stem)
        index = picture.frame if picture.frame is not None or not named else int(named[1])
        if index is None:
            return Labelled(picture, *picture.size(), labels, is_held_out(picture.path.name))
        return Labelled(picture, *picture.size(), labels, frame=(self.folder.name, index + 1))
