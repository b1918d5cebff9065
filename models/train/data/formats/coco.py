"""`images/` beside a COCO-format `annotations.json`."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..labels import Label, Labelled, Source, box_of, is_held_out
from ..pictures import Picture
from .text import number, read_text, reading


def holds(folder: Path) -> bool:
    return (folder / "annotations.json").exists()


def label_of(row: dict[str, Any], names: dict[Any, str], scene: str) -> Label:
    if row["category_id"] not in names:
        raise ValueError(f"category {row['category_id']!r} is not among the categories")
    if len(row["bbox"]) != 4:
        raise ValueError(f"a bbox is x, y, width and height, not {row['bbox']}")
    return Label(
        box_of(*map(number, row["bbox"])),
        names[row["category_id"]],
        track=f"{scene}/{row['track_id']}" if "track_id" in row else None,
        ignored=bool(row.get("iscrowd")),
        difficult=bool(row.get("difficult")),
        half_hidden=row.get("occluded") == 2,
    )


def read(folder: Path) -> Source:
    text = read_text(path := folder / "annotations.json")
    with reading(path):
        data = json.loads(text)
        names = {category["id"]: str(category["name"]) for category in data["categories"]}
        rows = defaultdict(list)
        for row in data["annotations"]:
            rows[row["image_id"]].append(row)
        pictures = []
        for image in data["images"]:
            with reading(f"image {image['file_name']}"):
                scene = str(image.get("scene", image.get("video_id", image["file_name"])))
                labels = [label_of(row, names, scene) for row in rows.pop(image["id"], [])]
                picture = Picture(folder / "images" / image["file_name"])
                if not picture.path.is_file():
                    raise ValueError(f"there is no {picture.path}")
                size = int(image["width"]), int(image["height"])
            pictures.append(Labelled(picture, *size, labels, is_held_out(scene)))
        if rows:
            raise ValueError(f"image_id {next(iter(rows))!r} is not among the images")
    return Source(folder.name, list(names.values()), pictures)
