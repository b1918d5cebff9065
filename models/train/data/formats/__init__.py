"""Reads a folder that holds one folder for each source of labelled pictures."""

from pathlib import Path

from ..labels import Source
from . import coco, mot

FORMATS = (coco, mot)


def choose_sources(root: Path, found: set[str], without: list[str], what: str) -> list[Path]:
    """The folders to train on, out of those `found` under `root`."""
    if unknown := set(without) - found:
        raise ValueError(f"{root} has no source named {', '.join(sorted(unknown))}")
    if not found - set(without):
        raise ValueError(f"{root} holds no folder with {what} to train on")
    return [root / name for name in sorted(found - set(without))]


def read_sources(root: Path, without: list[str]) -> list[Source]:
    formats = {path.name: one for path in root.iterdir() for one in FORMATS if one.holds(path)}
    folders = choose_sources(root, set(formats), without, "an annotations.json or a gt.txt")
    return [formats[folder.name].read(folder) for folder in folders]
