"""MOTChallenge clips: `CLIP/gt.txt` or `CLIP/gt/gt.txt`, beside `video.mp4` or `img1/`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..labels import Label, Labelled, Source
from ..pictures import Picture
from .text import read_numbers

LEAST_VISIBLE = 0.25
OCCLUDERS = (9, 10, 11)
"""MOTChallenge's classes for pillars and the like, which are background."""


def truth_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*/gt.txt"), *folder.glob("*/gt/gt.txt")])


def holds(folder: Path) -> bool:
    return bool(truth_files(folder))


def read_clip(clip: Path, path: Path) -> Iterator[Labelled]:
    """Only pedestrians are boxed, and one who is mostly hidden is neither wanted nor wrong."""
    numbers = read_numbers(path)
    if len(numbers) % 9:
        raise ValueError(f"{path} does not hold MOTChallenge's nine numbers a row")
    frames = defaultdict(list)
    for frame, identity, x, y, w, h, flag, kind, visible in numbers.reshape(-1, 9).tolist():
        if kind not in OCCLUDERS:
            ignored = flag == 0 or kind != 1 or 0 <= visible < LEAST_VISIBLE
            track, half_hidden = f"{clip.name}/{identity}", 0 <= visible < 0.5
            label = Label((x, y, w, h), "pedestrian", track, ignored, half_hidden=half_hidden)
            frames[int(frame)].append(label)

    def picture_of(number: int) -> Picture:
        if (clip / "img1").is_dir():
            return Picture(clip / "img1" / f"{number:06}.jpg")
        return Picture(clip / "video.mp4", number - 1)

    for number, labels in sorted(frames.items()):
        height, width = picture_of(min(frames)).read().shape[:2]
        yield Labelled(picture_of(number), width, height, labels)


def read(folder: Path) -> Source:
    clips = [(folder / path.relative_to(folder).parts[0], path) for path in truth_files(folder)]
    return Source(folder.name, ["pedestrian"], [one for clip in clips for one in read_clip(*clip)])
