"""Reads a source of labelled pictures, or a folder that holds one folder for each."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..labels import Source
from . import coco, cvat, mot, yolo
from .media import is_hidden

log = logging.getLogger(__name__)

FORMATS = {"COCO": coco, "CVAT": cvat, "MOT": mot, "YOLO": yolo}
LABELS = "labels (annotations.json, annotations.xml, gt.txt, data.yaml, obj.names or classes.txt)"

Reader = Callable[[Path], Source]


def choose_sources(root: Path, found: set[str], without: list[str], what: str) -> list[Path]:
    """The folders to train on, out of those `found` under `root`."""
    if unknown := set(without) - found:
        raise ValueError(f"{root} has no source named {', '.join(sorted(unknown))}")
    if not found - set(without):
        raise ValueError(f"{root} holds no folder with {what} to train on")
    return [root / name for name in sorted(found - set(without))]


def reader_of(folder: Path) -> Reader | None:
    names = [name for name, one in FORMATS.items() if one.holds(folder)]
    if len(names) > 1:
        raise ValueError(f"{folder} holds both {' and '.join(names)} labels: keep one")
    return FORMATS[names[0]].read if names else None


def trainable(source: Source) -> Source:
    """A source of one scene cannot spare it."""
    if not source.pictures:
        log.warning("%s has no labelled picture", source.name)
    if all(one.held_out for one in source.pictures):
        return replace(source, pictures=[replace(one, held_out=False) for one in source.pictures])
    return source


def read_sources(root: Path, without: list[str]) -> list[Source]:
    readers: dict[str, Reader] = {}
    if own := reader_of(root):
        folder = root.resolve()
        root, readers[folder.name] = folder.parent, own
    else:
        for path in sorted(p for p in root.iterdir() if p.is_dir() and not is_hidden(p.name)):
            if reader := reader_of(path) or (mot.read if mot.clips_in(path) else None):
                readers[path.name] = reader
            else:
                log.warning("%s is left out: it has no %s", path, LABELS)
    folders = choose_sources(root, set(readers), without, LABELS)
    return [trainable(readers[folder.name](folder)) for folder in folders]
