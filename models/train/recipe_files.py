"""Reads a recipe from JSON, with its base and the command line's changes."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

from .recipe import Detection, Footage, Objective, Recipe, Schedule, Views, Widths

RECIPES = Path(__file__).parent / "recipes"
SECTIONS = {
    "widths": Widths,
    "views": Views,
    "schedule": Schedule,
    "objective": Objective,
    "footage": Footage,
    "detection": Detection,
}
JSON_TYPES: dict[Any, Any] = {
    bool: bool,
    int: int,
    int | None: int | None,
    float: int | float,
    float | None: int | float | None,
    str: str,
    tuple[str, ...]: list | tuple,
    tuple[float, ...]: list | tuple,
    dict[str, Any]: dict,
}
"""What a value may be, by the type of its field."""


class Network(NamedTuple):
    """What a recipe that continues a model takes from it."""

    model: dict[str, Any]
    widths: dict[str, int]
    forms: tuple[str, ...] | None
    """None if it has no detector."""


def shipped_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.json"))


def merged(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {name: merged(base.get(name), value) for name, value in own.items()}


def read_tree(name: str | Path) -> dict[str, Any]:
    """A recipe may name a shipped one as its `base`, and give only what differs."""
    names = shipped_names()
    path = RECIPES / f"{name}.json" if name in names else Path(name)
    if not path.is_file():
        raise ValueError(f"a recipe is a JSON file, or one of {', '.join(names)}")
    tree = json.loads(path.read_text(encoding="utf-8-sig"))
    if not isinstance(tree, dict):
        raise ValueError("a recipe is a JSON object")
    if (base := tree.pop("base", None)) is None:
        return tree
    if base not in names:
        raise ValueError(f"base is one of {', '.join(names)}, not {base}")
    return dict(merged(read_tree(base), tree))


def continuing(tree: dict[str, Any], start: Network | None) -> dict[str, Any]:
    if not tree.get("continues"):
        return tree
    if start is None:
        raise ValueError("this recipe continues a model: name one with --start")
    detection = tree.get("detection")
    if detection and detection.get("forms", ()) is None:
        detection = None if start.forms is None else detection | {"forms": start.forms}
    return tree | {"model": start.model, "widths": start.widths, "detection": detection}


def fits(value: Any, kind: Any) -> bool:
    if kind == dict[str, float]:
        return isinstance(value, dict) and all(fits(v, float) and v >= 0 for v in value.values())
    return isinstance(value, JSON_TYPES.get(kind, object))


def built(kind: Any, values: dict[str, Any], prefix: str = "") -> Any:
    """A dataclass, of values that have its fields' types."""
    types = {one.name: one.type for one in fields(kind)}
    for name, value in values.items():
        if name not in types:
            raise ValueError(f"there is no setting {prefix}{name}")
        if not fits(value, types[name]):
            raise ValueError(f"{prefix}{name} cannot be {json.dumps(value)}")
    return kind(**values)


def from_tree(tree: dict[str, Any]) -> Recipe:
    given = [name for name in SECTIONS if tree.get(name) is not None]
    for name in given:
        if not isinstance(tree[name], dict):
            raise ValueError(f"{name} is an object, not {json.dumps(tree[name])}")
    parts = {name: built(SECTIONS[name], tree[name], f"{name}.") for name in given}
    recipe: Recipe = built(Recipe, tree | parts)
    return recipe


def apply(change: str, tree: dict[str, Any]) -> None:
    name, _, value = change.partition("=")
    *parents, leaf = name.split(".")
    section: Any = tree
    for parent in parents:
        section = section.get(parent) if isinstance(section, dict) else None
    open_ended = name == "model.backbone.source" or name.rpartition(".")[0].endswith("odds")
    if not isinstance(section, dict) or not (leaf in section or open_ended):
        raise ValueError(f"there is no setting {name}")
    try:
        section[leaf] = json.loads(value)
    except ValueError:
        raise ValueError(f"the value of {name} is not JSON (text needs quotes): {value}") from None


def load_recipe(name: str | Path, changes: list[str], start: Network | None = None) -> Recipe:
    """Read a shipped recipe or a file, and apply changes such as `schedule.steps=100`."""
    try:
        tree = asdict(from_tree(continuing(read_tree(name), start)))
        for change in changes:
            apply(change, tree)
        return from_tree(tree)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from error
