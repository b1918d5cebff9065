"""MOTChallenge clips: `gt.txt` or `gt/gt.txt`, beside a video or `img1/`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..labels import Label, Labelled, Source, box_of
from ..pictures import Picture
from .media import IMAGE, files_under, video_in
from .text import number, read_lines, read_names, reading, whole

TRUTH = ("gt/gt.txt", "gt.txt")
HEADER = re.compile(r"#? ?\"?frame", re.IGNORECASE)
LEAST_VISIBLE = 0.25
OCCLUDERS = (9, 10, 11)
"""MOTChallenge's classes for pillars and the like, which are background."""


def truth_file(clip: Path) -> Path | None:
    return next((clip / name for name in TRUTH if (clip / name).is_file()), None)


def holds(folder: Path) -> bool:
    """Whether it is a clip. A source may also be a folder of them."""
    return truth_file(folder) is not None


def read_rows(path: Path) -> Iterator[tuple[str, list[float]]]:
    """Each row's place, and its nine numbers."""
    columns = None
    for place, line in read_lines(path):
        words = re.split(r"\s*;\s*" if ";" in line else r"\s*,\s*|\s+", line.rstrip(",; \t"))
        if words == [""] or (columns is None and HEADER.match(line)):
            continue
        with reading(place):
            row = [number(word.strip('"')) for word in words]
            if len(row) != (columns := columns or len(row)) or not 6 <= columns <= 10:
                wanted = f"{columns}, as on the first row" if len(row) != columns else "6 to 10"
                raise ValueError(f"it has {len(row)} numbers, not {wanted}")
        # MOT15 ends a row with a position in the world, where later sets have class and visibility.
        row = row[:7] if columns == 10 else row
        yield place, row + [1, 1, -1][len(row) - 6 :]


def label_of(row: list[float], clip: str, names: list[str] | None) -> Label | None:
    """Without `names`, only pedestrians are boxed. What is mostly hidden is ignored."""
    _, identity, x, y, w, h, flag, kind, visible = row
    kind = max(whole(kind, "a class", -1), 1)
    if names is None and kind in OCCLUDERS:
        return None
    if names is not None and kind > len(names):
        raise ValueError(f"class {kind} has no name: labels.txt has {len(names)}, counted from 1")
    track = f"{clip}/{identity:.0f}" if whole(identity, "an identity", -1) >= 0 else None
    label = Label.named(box_of(x, y, w, h), names[kind - 1] if names else "pedestrian", track)
    ignored = flag == 0 or (names is None and kind != 1) or 0 <= visible < LEAST_VISIBLE
    return replace(label, ignored=label.ignored or ignored, half_hidden=0 <= visible < 0.5)


def footage_of(clip: Path) -> Callable[[int], Picture]:
    """Gives the picture of a frame, which counts from 1."""
    paths = [path for path in files_under(clip / "img1") if IMAGE.search(path.name)]
    if not paths:
        if not (video := video_in(clip)):
            raise ValueError(f"{clip} holds neither a video nor images in img1/")
        return lambda frame: Picture(video, frame - 1)
    # An export of part of a video keeps the frames' numbers.
    numbered = all(path.stem.isdecimal() and int(path.stem) for path in paths)
    images = {int(path.stem) if numbered else n: path for n, path in enumerate(paths, 1)}

    def picture_of(frame: int) -> Picture:
        if frame not in images:
            raise ValueError(f"{clip / 'img1'} has no image for frame {frame}")
        return Picture(images[frame])

    return picture_of


def read_clip(clip: Path, path: Path) -> Iterator[Labelled]:
    listed = path.with_name("labels.txt")
    names = read_names(listed) if listed.exists() else None
    frames: dict[int, list[Label]] = defaultdict(list)
    seen = set()
    for place, row in read_rows(path):
        with reading(place):
            frame, label = whole(row[0], "a frame", 1), label_of(row, clip.name, names)
            if label and label.track and (frame, label.track) in seen:
                raise ValueError(f"identity {row[1]:g} is on frame {frame} twice")
        if label:
            seen.add((frame, label.track))
            frames[frame].append(label)
    picture_of = footage_of(clip)
    for frame, labels in sorted(frames.items()):
        picture = picture_of(frame)
        yield Labelled(picture, *picture.size(), labels, frame=(clip.name, frame))


def clips_in(folder: Path) -> list[Path]:
    return [folder] if holds(folder) else sorted(filter(holds, folder.iterdir()))


def read(folder: Path) -> Source:
    clips = [(clip, path) for clip in clips_in(folder) if (path := truth_file(clip))]
    return Source.of(folder.name, [one for clip in clips for one in read_clip(*clip)])
