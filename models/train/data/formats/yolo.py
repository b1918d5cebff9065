"""YOLO: a text file for each image, with the classes' names in one of `NAMES`."""

import re
from dataclasses import replace
from pathlib import Path

import yaml

from ..labels import Label, Labelled, Source, bounds, box_of
from .media import IMAGE, Media
from .text import number, read_lines, read_names, read_text, reading, whole

NAMES = ("data.y*ml", "dataset.y*ml", "obj.names", "classes.txt", "labels/classes.txt")
LABEL_FOLDER = re.compile(r"labels|obj_.+_data")
HELD_OUT = re.compile(r"(obj_)?(val|valid|validation|test)\d*(_data)?", re.IGNORECASE)
MARGIN = 0.5
"""How far a coordinate may lie outside the picture, in its sides."""


def names_file(folder: Path) -> Path | None:
    return next((path for pattern in NAMES for path in sorted(folder.glob(pattern))), None)


def holds(folder: Path) -> bool:
    return names_file(folder) is not None


def read_classes(path: Path) -> tuple[dict[int, str], bool]:
    """The names by number, and whether keypoints follow each box."""
    if path.suffix in (".txt", ".names"):
        return dict(enumerate(read_names(path))), False
    text = read_text(path)
    with reading(path):
        try:
            # Every value stays text, so that a class may be called "no" or "1".
            tree = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise ValueError(error) from error
        names = tree.get("names") if isinstance(tree, dict) else None
        if not isinstance(names, list | dict):
            raise ValueError("expected `names`, with a list of the classes")
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {whole(key, "a class"): str(name) for key, name in pairs}, "kpt_shape" in tree


def label_of(words: list[str], names: dict[int, str], size: tuple[int, int], scope: str) -> Label:
    """A row is a class and then a box, a box and its track, or the corners of an outline."""
    category, *values = map(number, words)
    if (index := whole(category, "a class")) not in names:
        raise ValueError(f"class {index} has no name: there are {len(names)}, counted from 0")
    track = None
    if len(values) == 5:
        track = f"{scope}/{whole(values.pop(), 'a sixth number is a track, which')}"
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"expected a class, the centre's x and y, a width and a height: {words}")
    if not all(-MARGIN <= value <= 1 + MARGIN for value in values):
        raise ValueError("coordinates are shares of the picture, from 0 to 1, and not pixels")
    pixels = [value * size[axis % 2] for axis, value in enumerate(values)]
    if len(pixels) > 4:
        return Label.named(bounds(pixels), names[index], track)
    x, y, w, h = pixels
    return Label.named(box_of(x - w / 2, y - h / 2, w, h), names[index], track)


def read_picture(media: Media, path: Path, names: dict[int, str], posed: bool) -> Labelled:
    folders = path.relative_to(media.folder).parts[:-1]
    scope = "/".join(name for name in folders if name != "labels")
    with reading(path):
        one = media.labelled(media.find(path.stem, scope), [])
    for place, line in read_lines(path):
        with reading(place):
            words = line.split()[: 5 if posed else None]
            label = label_of(words, names, (one.width, one.height), scope)
            if label.track and any(other.track == label.track for other in one.labels):
                raise ValueError(f"track {words[5]} is in this picture twice")
        one.labels.append(label)
    return replace(one, held_out=True) if any(map(HELD_OUT.fullmatch, folders)) else one


def read(folder: Path) -> Source:
    """An image without a file of labels is not used."""
    listed, media = names_file(folder), Media(folder)
    assert listed
    names, posed = read_classes(listed)
    images = {path.with_suffix("") for path in media.files if IMAGE.search(path.name)}

    def holds_labels(path: Path) -> bool:
        filed = any(map(LABEL_FOLDER.fullmatch, path.relative_to(folder).parts[:-1]))
        beside = path.with_suffix("") in images
        return path.suffix.lower() == ".txt" and path.name != "classes.txt" and (filed or beside)

    paths = list(filter(holds_labels, media.files))
    if not paths:
        raise ValueError(f"{folder} has no .txt files under labels/ or beside its images")
    return Source.of(folder.name, [read_picture(media, path, names, posed) for path in paths])
