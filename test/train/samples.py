"""Small pictures, videos and labels."""

import json
import subprocess

import cv2
import numpy as np

SIZE = (160, 120)
BOX = (60, 40, 20, 40)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_picture(path):
    """A white `BOX` on black."""
    (x, y, w, h), picture = BOX, np.zeros((*SIZE[::-1], 3), np.uint8)
    picture[y : y + h, x : x + w] = 255
    return write(path, cv2.imencode(path.suffix.lower(), picture)[1].tobytes())


def coco_labels():
    return {
        "images": [{"id": 1, "file_name": "a.png", "width": SIZE[0], "height": SIZE[1]}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": list(BOX)}],
        "categories": [{"id": 1, "name": "Car"}],
    }


def write_coco(folder, labels=None):
    write_picture(folder / "images/a.png")
    write(folder / "annotations.json", json.dumps(labels or coco_labels()))
    return folder


def write_video(path, frames=8, *options):
    """Each frame is of one grey, which `number_of` turns into its number from 0."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.repeat(np.arange(frames, dtype=np.uint8) * 5, SIZE[0] * SIZE[1])
    raw = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "{}x{}".format(*SIZE), "-i", "-"]
    command = ["ffmpeg", "-v", "error", *raw, "-pix_fmt", "yuv420p", "-g", "8", *options, path]
    subprocess.run(command, input=pixels.tobytes(), check=True)
    return path


def number_of(image):
    return round(image.mean() / 5)
