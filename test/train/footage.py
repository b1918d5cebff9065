"""Writes a tiny data set in GOT-10k's and LaSOT's layouts: `footage.py FOLDER`."""

import sys
from pathlib import Path

import cv2
import numpy as np

FRAMES = 24
HIDDEN = 10
"""The frame in which each target is flagged as hidden, and is not drawn."""


def write_video(folder, images, seed):
    """A bright, patterned target that drifts over a dark, smooth background."""
    images.mkdir(parents=True)
    random = np.random.default_rng(seed)
    background = cv2.resize(random.integers(0, 90, (6, 8, 3), np.uint8), (160, 120))
    w, h = (int(side) for side in random.integers(18, 30, 2))
    target = cv2.resize(random.integers(170, 256, (3, 3, 3), np.uint8), (w, h))
    rows = []
    for frame in range(FRAMES):
        x, y, image = 40 + 2 * frame, 35 + frame, background.copy()
        if frame != HIDDEN:
            image[y : y + h, x : x + w] = target
        cv2.imwrite(str(images / f"{frame + 1:08}.jpg"), image)
        rows.append(f"{x},{y},{w},{h}\n")
    (folder / "groundtruth.txt").write_text("".join(rows))


def flags(hidden, otherwise, separator):
    return separator.join(str(hidden if i == HIDDEN else otherwise) for i in range(FRAMES))


def write_footage(root):
    names = ["GOT-10k_Train_000001", "GOT-10k_Train_000002"]
    for seed, name in enumerate(names):
        folder = root / "GOT-10k/train" / name
        write_video(folder, folder, seed)
        (folder / "absence.label").write_text(flags(0, 0, "\n"))
        (folder / "cover.label").write_text(flags(0, 8, "\n"))
    (root / "GOT-10k/train/list.txt").write_text("\n".join(names))
    for seed, name in enumerate(["kite-1", "kite-2"], 2):
        folder = root / "LaSOT/kite" / name
        write_video(folder, folder / "img", seed)
        (folder / "full_occlusion.txt").write_text(flags(1, 0, ","))
        (folder / "out_of_view.txt").write_text(flags(0, 0, ","))
    (root / "LaSOT/training_set.txt").write_text("kite-1\n")


if __name__ == "__main__":
    write_footage(Path(sys.argv[1]))
