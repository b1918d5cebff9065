"""A recipe: the model's configuration, as the model file carries it, and how to train it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Widths:
    """Channel counts. The model file does not repeat them: its weights' shapes say."""

    shallow: int
    fine: int
    coarse: int
    classifier: int


@dataclass(frozen=True)
class Views:
    """Each object is seen in `count` square crops of `side` pixels, about `target` pixels large."""

    side: int
    target: float
    count: int


@dataclass(frozen=True)
class Schedule:
    """A step trains on `groups` new objects and `replayed` ones whose backbone maps were kept."""

    steps: int
    groups: int
    replayed: int
    rate: float
    seed: int


@dataclass(frozen=True)
class Recipe:
    model: dict[str, Any]
    widths: Widths
    views: Views
    schedule: Schedule


def load_recipe(path: Path, changes: list[str]) -> Recipe:
    """Read a recipe and apply changes such as `schedule.steps=100`, whose values are JSON."""
    tree = json.loads(path.read_text(encoding="utf-8-sig"))
    for change in changes:
        name, _, value = change.partition("=")
        *parents, leaf = name.split(".")
        node = tree
        for parent in parents:
            node = node.get(parent, {})
        if leaf not in node:
            raise ValueError(f"{path} has no setting {name}")
        node[leaf] = json.loads(value)
    return Recipe(
        tree["model"],
        Widths(**tree["widths"]),
        Views(**tree["views"]),
        Schedule(**tree["schedule"]),
    )
