"""Lay out a published data set as a source: a COCO annotations.json and a link to its images."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from .data.decoding import image_size
from .data.formats.text import read_lines, read_text, reading

VISDRONE = (
    *("ignored-region", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle"),
    *("awning-tricycle", "bus", "motor", "others"),
)
IGNORED = ("ignored-region", "others", "dontcare")


class Coco(NamedTuple):
    images: list[dict[str, Any]]
    annotations: list[dict[str, Any]]
    names: dict[int, str]

    def add(self, image: int, category: int, box: list[float], **others: int) -> None:
        if category not in self.names:
            raise ValueError(f"there is no category {category}")
        row = {"id": len(self.annotations) + 1, "image_id": image, "category_id": category}
        row["iscrowd"] = int(self.names[category] in IGNORED)
        self.annotations.append({**row, "bbox": box, "area": box[2] * box[3], **others})


def visdrone(labels: Path, images: Path) -> Coco:
    """A file for each photograph. The start of its name tells which scene it shows."""
    coco = Coco([], [], dict(enumerate(VISDRONE)))
    for index, path in enumerate(sorted(images.glob("[!.]*.jpg"))):
        width, height = image_size(path)
        size = {"width": width, "height": height}
        coco.images.append({"id": index, "file_name": path.name, **size, "scene": path.name[:7]})
        for place, line in read_lines(labels / f"{path.stem}.txt"):
            with reading(place):
                x, y, w, h, _, category, _, occluded = map(int, line.strip(",").split(","))
                coco.add(index, category, [x, y, w, h], occluded=occluded)
    return coco


def hit_uav(labels: Path, images: Path) -> Coco:
    """One file of `normal_json`, which is COCO but for two keys."""
    text = read_text(labels)
    with reading(labels):
        data = json.loads(text)
        coco = Coco([], [], {one["id"]: one["name"].lower() for one in data["categories"]})
        for image in data["images"]:
            if not (images / image["filename"]).is_file():
                raise ValueError(f"{images} has no {image['filename']}")
            kept = {name: image[name] for name in ("id", "width", "height")}
            coco.images.append(kept | {"file_name": image["filename"]})
        for row in data["annotation"]:
            coco.add(row["image_id"], row["category_id"], row["bbox"])
    return coco


READERS: dict[str, Callable[[Path, Path], Coco]] = {"visdrone": visdrone, "hit-uav": hit_uav}


def convert(name: str, labels: Path, images: Path, out: Path) -> Coco:
    if out.exists() and any(out.iterdir()):
        raise ValueError(f"{out} is not empty")
    coco = READERS[name](labels, images)
    if not coco.images:
        raise ValueError(f"{images} holds no image of this data set")
    categories = [{"id": number, "name": one} for number, one in coco.names.items()]
    tree = {"images": coco.images, "annotations": coco.annotations, "categories": categories}
    out.mkdir(parents=True, exist_ok=True)
    (out / "images").symlink_to(images.resolve())
    (out / "annotations.json").write_text(json.dumps(tree))
    return coco


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="models/train/run convert", description=__doc__)
    parser.add_argument("name", choices=READERS)
    parser.add_argument("labels", type=Path, help="VisDrone's annotations/, or HIT-UAV's JSON file")
    parser.add_argument("images", type=Path, help="the folder of that split's images")
    parser.add_argument("out", type=Path, help="the source's new folder")
    try:
        made = convert(**vars(parser.parse_args()))
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    print(f"{len(made.images)} images, {len(made.annotations)} boxes")
