"""Reads Kestrel's output with other people's readers, and prints the boxes as JSON.

read_back.py csv|mot|cvat FILE
"""

import csv
import importlib
import json
import sys
from pathlib import Path

# In MOT, Datumaro takes the unused last column for a visibility.
FLAGS = {"mot": (), "cvat": ("outside", "occluded")}

kind, path = sys.argv[1], Path(sys.argv[2])
boxes = []
if kind == "csv":
    with path.open(newline="") as file:
        for row in csv.DictReader(file, strict=True):
            place = [float(row[key]) for key in ("x", "y", "width", "height")]
            boxes.append([int(row["frame"]), int(row["target"]), *place, row["status"]])
else:
    # Datumaro is the library under CVAT's import and export.
    sys.path.insert(0, str(Path(__file__).parents[2] / ".cache/datumaro"))
    dataset = importlib.import_module("datumaro").Dataset
    for item in dataset.import_from(str(path), {"mot": "mot_seq", "cvat": "cvat"}[kind]):
        frame = int(item.id) if kind == "mot" else item.attributes["frame"]
        for box in item.annotations:
            flags = [name for name in FLAGS[kind] if box.attributes.get(name)]
            place = [float(value) for value in box.get_bbox()]
            boxes.append([frame, box.attributes["track_id"], *place, " ".join(flags)])
print(json.dumps(sorted(boxes)))
