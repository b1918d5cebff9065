"""Runs BoxMOT's ByteTrack and BoT-SORT on the detections that bench/crowds.ts wrote.

    python bench/crowd_peers.py DATASET DETECTIONS OUT [--scores 0.5 0.6]

Their default thresholds are made for another detector's scores, so each is run with every one of
`--scores` as the score that starts a track. BoT-SORT measures the camera's motion, and has no
appearance model. Results go to OUT/TRACKER-SCORE/CLIP.txt, for `kestrel score`.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from boxmot.trackers.box.botsort.tracker import BotSort
from boxmot.trackers.box.bytetrack.tracker import ByteTrack


class SharedMotion:
    """Measures the camera's motion once in each frame, for all the BoT-SORTs."""

    def __init__(self) -> None:
        self.own = BotSort(use_embeddings=False).cmc
        self.warp = np.eye(2, 3)

    def apply(self, *_: object) -> np.ndarray:
        return self.warp


def run(video_path: Path, detections: Path, scores: list[float], out: Path) -> None:
    rows = np.loadtxt(detections, delimiter=",", ndmin=2)
    video = cv2.VideoCapture(str(video_path))
    rate = round(video.get(cv2.CAP_PROP_FPS))
    motion, trackers = SharedMotion(), {}
    for score in scores:
        trackers[f"bytetrack-{score}"] = ByteTrack(track_thresh=score, frame_rate=rate)
        trackers[f"botsort-{score}"] = BotSort(
            track_high_thresh=score - 0.1,
            new_track_thresh=score,
            frame_rate=rate,
            use_embeddings=False,
        )
        trackers[f"botsort-{score}"].cmc = motion
    lines: dict[str, list[str]] = {name: [] for name in trackers}
    for frame in range(1, int(video.get(cv2.CAP_PROP_FRAME_COUNT)) + 1):
        picture = video.read()[1]
        motion.warp = motion.own.apply(picture)
        x, y, width, height, score = rows[rows[:, 0] == frame, 2:7].T
        found = np.column_stack([x, y, x + width, y + height, score, 0 * score])
        for name, tracker in trackers.items():
            for left, top, right, bottom, track, *_ in tracker.update(found, picture):
                box = f"{left},{top},{right - left},{bottom - top}"
                lines[name].append(f"{frame},{int(track) + 1},{box},1,-1,-1,-1\n")
    for name, own in lines.items():
        (out / name).mkdir(parents=True, exist_ok=True)
        (out / name / detections.name).write_text("".join(own))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("dataset", "detections", "out"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--scores", type=float, nargs="+", default=[0.5, 0.6, 0.7, 0.8])
    args = parser.parse_args()
    cv2.setNumThreads(1)
    for path in sorted(args.detections.glob("*.txt")):
        run(args.dataset / path.stem / "video.mp4", path, args.scores, args.out)
