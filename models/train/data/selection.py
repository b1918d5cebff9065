"""Chooses which frames of the sources' videos are used."""

import logging
import math
import re
from dataclasses import replace

from .labels import Labelled, Source

log = logging.getLogger(__name__)

SPAN = re.compile(r"(.+)=(\d+)-(\d+)")


def within(sources: list[Source], spans: list[str]) -> list[Source]:
    """Of each clip that a span such as `gate=1-450` names, only the frames in its spans."""
    frames = [one.frame for source in sources for one in source.pictures if one.frame]
    wanted: dict[str, list[range]] = {}
    for span in spans:
        if not (match := SPAN.fullmatch(span)) or not 0 < int(match[2]) <= int(match[3]):
            raise ValueError(f"--frames takes CLIP=FIRST-LAST, counted from 1, not {span}")
        numbers = range(int(match[2]), int(match[3]) + 1)
        if not any(clip == match[1] and number in numbers for clip, number in frames):
            clips = ", ".join(sorted({clip for clip, _ in frames})) or "none"
            raise ValueError(f"--frames {span} holds no labelled frame. The clips are: {clips}")
        wanted.setdefault(match[1], []).append(numbers)

    def kept(one: Labelled) -> bool:
        clip, number = one.frame or ("", 0)
        return clip not in wanted or any(number in numbers for numbers in wanted[clip])

    return [replace(source, pictures=list(filter(kept, source.pictures))) for source in sources]


def thinned(sources: list[Source], gigabytes: float) -> list[Source]:
    """With evenly spaced frames of the videos, as many as fit in that much memory when decoded."""
    frames = [one for source in sources for one in source.pictures if one.frame]
    stride = math.ceil(sum(3 * one.width * one.height for one in frames) / 1e9 / gigabytes)
    if stride <= 1:
        return sources
    log.info("using one frame of video in %d, to fit in %g GB", stride, gigabytes)

    def kept(source: Source) -> list[Labelled]:
        return [one for n, one in enumerate(source.pictures) if not one.frame or n % stride == 0]

    return [replace(source, pictures=kept(source)) for source in sources]
