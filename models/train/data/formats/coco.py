"""`images/` beside a COCO-format `annotations.json`."""

import json
from collections import defaultdict
from pathlib import Path

from ..labels import Label, Labelled, Source, is_held_out
from ..pictures import Picture


def holds(folder: Path) -> bool:
    return (folder / "annotations.json").exists()


def read(folder: Path) -> Source:
    data = json.loads((folder / "annotations.json").read_text(encoding="utf-8-sig"))
    names = {category["id"]: category["name"] for category in data["categories"]}
    rows = defaultdict(list)
    for row in data["annotations"]:
        rows[row["image_id"]].append(row)
    pictures = []
    for image in data["images"]:
        scene = str(image.get("scene", image.get("video_id", image["file_name"])))
        labels = [
            Label(
                tuple(row["bbox"]),
                names[row["category_id"]],
                track=f"{scene}/{row['track_id']}" if "track_id" in row else None,
                ignored=bool(row.get("iscrowd")),
                difficult=bool(row.get("difficult")),
                half_hidden=row.get("occluded") == 2,
            )
            for row in rows[image["id"]]
        ]
        picture = Picture(folder / "images" / image["file_name"])
        size = image["width"], image["height"]
        pictures.append(Labelled(picture, *size, labels, is_held_out(scene)))
    return Source(folder.name, list(names.values()), pictures)
