"""CVAT's XML 1.1, "for images" or "for video", beside the images or the video."""

import logging
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

from ..labels import Box, Label, Labelled, Source, bounds, box_of
from .media import Media, is_hidden
from .text import number, reading, whole

log = logging.getLogger(__name__)

SHAPES = ("box", "polygon", "ellipse", "mask")
UNBOXED = ("polyline", "points", "cuboid", "skeleton")

Track = dict[int, Label | None]
"""By frame. None says that the object has left."""


def labels_file(folder: Path) -> Path | None:
    paths = [path for path in folder.glob("*.xml") if not is_hidden(path.name)]
    paths = [path for path in paths if path.name == "annotations.xml"] or paths
    return paths[0] if len(paths) == 1 else None


def holds(folder: Path) -> bool:
    return labels_file(folder) is not None


def box_around(shape: Element) -> Box:
    def numbers(*names: str) -> list[float]:
        return [number(shape.attrib[name]) for name in names]

    if shape.tag == "mask":
        return box_of(*numbers("left", "top", "width", "height"))
    if shape.tag == "polygon":
        return bounds([number(word) for word in re.split("[,;]", shape.attrib["points"])])
    angle = math.radians(number(shape.get("rotation", 0)))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    if shape.tag == "ellipse":
        x, y, a, b = box_of(*numbers("cx", "cy", "rx", "ry"))
        a, b = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
        return x - a, y - b, 2 * a, 2 * b
    left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
    _, _, w, h = box_of(left, top, right - left, bottom - top)
    wide, tall = w * cos + h * sin, w * sin + h * cos
    return left + (w - wide) / 2, top + (h - tall) / 2, wide, tall


def flag(shape: Element, name: str) -> bool:
    if (value := shape.get(name, "0")) not in ("0", "1"):
        raise ValueError(f"{name} is 0 or 1, not {value!r}")
    return value == "1"


def label_of(shape: Element, category: str, track: str | None = None) -> Label:
    label = Label.named(box_around(shape), category, track)
    return replace(label, half_hidden=flag(shape, "occluded"))


def check_size(one: Labelled, width: str | None, height: str | None) -> Labelled:
    if width and height and (number(width), number(height)) != (one.width, one.height):
        actual = f"{one.picture.path} is {one.width}x{one.height}"
        raise ValueError(f"the labels are for a picture of {width}x{height}, but {actual}")
    return one


def read_image(image: Element, media: Media) -> Labelled:
    with reading(f"image {image.get('name', image.get('id'))}"):
        shapes = [shape for shape in image if shape.tag in SHAPES and not flag(shape, "outside")]
        labels = [label_of(shape, shape.attrib["label"]) for shape in shapes]
        one = media.labelled(media.find(image.attrib["name"], image.get("subset", "")), labels)
        return check_size(one, image.get("width"), image.get("height"))


def read_track(element: Element, identity: int) -> Track:
    track: Track = {}
    for shape in (shape for shape in element if shape.tag in SHAPES):
        with reading(f"track {element.get('id')}, frame {shape.get('frame')}"):
            if (frame := whole(shape.attrib["frame"], "a frame")) in track:
                raise ValueError("it has two shapes")
            category, gone = element.attrib["label"], flag(shape, "outside")
            track[frame] = None if gone else label_of(shape, category, str(identity))
    return track


def filled(track: Track, frames: list[int]) -> Iterator[tuple[int, Label]]:
    """As in CVAT, a box moves evenly to the next, or else stays until it is marked as outside."""
    for start, end in pairwise([*sorted(track), frames[-1] + 1]):
        if first := track[start]:
            last = track.get(end) or first
            for frame in frames[bisect_left(frames, start) : bisect_left(frames, end)]:
                share = (frame - start) / (end - start)
                x, y, w, h = (a + share * (b - a) for a, b in zip(first.box, last.box, strict=True))
                yield frame, replace(first, box=(x, y, w, h))


def read_video(root: Element, media: Media) -> Iterator[Labelled]:
    """The frames on which any track has a shape."""
    elements = root.findall("track")
    if len({element.get("task_id") for element in elements}) > 1:
        raise ValueError("it holds the tracks of several tasks: export each to a folder of its own")
    tracks = [read_track(element, index) for index, element in enumerate(elements)]
    frames = sorted({frame for track in tracks for frame in track})
    labels: dict[int, list[Label]] = {frame: [] for frame in frames}
    for track in filter(None, tracks):
        for frame, label in filled(track, frames):
            labels[frame].append(label)
    size = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    for frame in filter(labels.get, frames):
        yield check_size(media.labelled(media.find(f"frame_{frame:06}"), labels[frame]), *size)


def read(folder: Path) -> Source:
    path, media = labels_file(folder), Media(folder)
    assert path
    with reading(path):
        try:
            root = parse(path).getroot()
        except (ParseError, LookupError) as error:
            raise ValueError(f"it is not XML: {error}") from error
        if root.tag != "annotations" or (root.findtext("version") or "").strip() != "1.1":
            raise ValueError('export it as "CVAT for images 1.1" or "CVAT for video 1.1"')
        pictures = [read_image(image, media) for image in root.findall("image")]
        pictures += read_video(root, media)
    others = Counter(shape.tag for shape in root.findall("*/*") if shape.tag in UNBOXED)
    for tag, count in others.items():
        log.warning("%s: left out %d of the shape %s, which gives no box", path, count, tag)
    return Source.of(folder.name, pictures)
