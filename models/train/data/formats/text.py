"""Text files of words or numbers."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


@contextmanager
def reading(place: object) -> Iterator[None]:
    """Says where a fault in the input lies."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise ValueError(f"{place}: save it as UTF-8") from error
    except KeyError as error:
        raise ValueError(f"{place}: {error} is missing") from error
    except (TypeError, ValueError) as error:
        raise ValueError(f"{place}: {error}") from error


def read_text(path: Path) -> str:
    with reading(path):
        return path.read_text(encoding="utf-8-sig")


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place in the file."""
    for index, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            yield f"{path}, line {index}", line.strip()


def read_names(path: Path) -> list[str]:
    return [line for _, line in read_lines(path)]


def read_words(path: Path) -> list[str]:
    return read_text(path).replace(",", " ").split()


def read_numbers(path: Path) -> NDArray[np.float32]:
    words = read_words(path)
    with reading(path):
        return np.array(words, np.float32)


def number(word: str | float) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        if DECIMAL_COMMA.fullmatch(str(word)):
            raise ValueError(f"{word} has a decimal comma: save it with a point") from None
    raise ValueError(f"expected a number, but found {word!r}")


def whole(word: str | float, what: str, least: int = 0) -> int:
    value = number(word)
    if not value.is_integer() or value < least:
        raise ValueError(f"{what} is a whole number from {least}, not {value:g}")
    return int(value)
