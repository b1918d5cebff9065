"""Text files of words or numbers, between commas or white space."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def read_words(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").replace(",", " ").split()


def read_numbers(path: Path) -> NDArray[np.float32]:
    try:
        return np.array(read_words(path), np.float32)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
