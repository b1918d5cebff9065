"""A recipe: the model's configuration, as the model file carries it, and how to train it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .detector.recipe import DetectorRecipe


@dataclass(frozen=True)
class Widths:
    """Channel counts. The model file does not repeat them: its weights' shapes say."""

    shallow: int = 64
    fine: int = 512
    coarse: int = 128
    classifier: int = 512
    iou: int = 256
    iou_hidden: int = 256


@dataclass(frozen=True)
class Views:
    """Each object is seen in `count` square crops of `side` pixels, about `target` pixels large."""

    side: int
    target: float
    count: int
    learned: int = 1
    """The filter is learned on this many of the views and tested on the others."""


@dataclass(frozen=True)
class Footage:
    """Train on tracking data sets in place of photographs."""

    gap: int
    """The most frames between an example's base frame and its other views."""
    odds: dict[str, float]
    """How often each data set is drawn from, by its layout."""


@dataclass(frozen=True)
class Objective:
    iterates: tuple[float, ...] = (0.1, 0.1, 0.1, 0.1, 0.6)
    """Weights of the squared score errors: of the first filter, then of each unrolled step."""
    sigma: float = 0.8
    """The score label's deviation, in cells."""
    absent: bool = True
    """Whether the filter is also tested on another object's view, where it should find nothing."""
    iou_loss: str = "kl"
    iou_weight: float = 1
    proposals: int = 128
    every_view: bool = False
    """Whether the IoU-Net takes each view as the next one's reference, and not the first alone."""

    def __post_init__(self) -> None:
        if self.iou_loss not in ("kl", "squared"):
            raise ValueError(f"objective.iou_loss is kl or squared, not {self.iou_loss}")


@dataclass(frozen=True)
class Schedule:
    """A step trains on `groups` new objects and `replayed` ones whose backbone maps were kept."""

    steps: int
    groups: int
    replayed: int
    rate: float
    seed: int
    shares: dict[str, float] = field(
        default_factory=lambda: {
            "feature_extractor": 0,
            "classifier.feature_extractor": 0.5,
            "classifier.filter_initializer": 0.1,
            "classifier.filter_optimizer": 0.3,
        }
    )
    """Shares of the rate, by module. Other modules get it whole, and 0 freezes one."""
    epoch: int = 250
    """Steps between two reports and checkpoints."""
    drop_every: int | None = None
    """Epochs after which the rate falls to a fifth. Without it, the rate follows a trapezium."""
    weight_decay: float = 0.05
    clip: float | None = 5

    def share_of(self, name: str) -> float:
        return next((share for module, share in self.shares.items() if name.startswith(module)), 1)

    def rate_at(self, step: int) -> float:
        if self.drop_every:
            return self.rate * 0.2 ** (step // (self.epoch * self.drop_every))
        # Warm up over 100 steps, hold, then fall to zero over the second half.
        return self.rate * min((step + 1) / 100, 1, 2 * (1 - step / self.steps))


@dataclass(frozen=True)
class Recipe:
    model: dict[str, Any]
    widths: Widths
    views: Views
    schedule: Schedule
    objective: Objective = field(default_factory=Objective)
    footage: Footage | None = None

    def __post_init__(self) -> None:
        if self.tunes_backbone and self.schedule.replayed:
            raise ValueError("schedule.replayed must be 0 when the backbone is trained")
        if not 0 < self.views.learned < self.views.count:
            raise ValueError("views.learned must be at least 1 and less than views.count")
        if self.views.side % 16:
            raise ValueError("views.side must be a multiple of 16")
        if min(self.schedule.steps, self.schedule.groups, self.schedule.epoch) < 1:
            raise ValueError("schedule.steps, groups and epoch must be at least 1")

    @property
    def tunes_backbone(self) -> bool:
        return self.schedule.share_of("feature_extractor.") > 0


@dataclass(frozen=True)
class Extension:
    """Adds a detector to a trained model."""

    detector: DetectorRecipe


def from_tree(tree: dict[str, Any]) -> Recipe | Extension:
    if "detector" in tree:
        return Extension(**tree | {"detector": DetectorRecipe(**tree["detector"])})
    sections = {
        "widths": Widths,
        "views": Views,
        "schedule": Schedule,
        "objective": Objective,
        "footage": Footage,
    }
    parts = {k: kind(**tree[k]) for k, kind in sections.items() if tree.get(k) is not None}
    return Recipe(**tree | parts)


def apply(change: str, tree: dict[str, Any]) -> None:
    name, _, value = change.partition("=")
    *parents, leaf = name.split(".")
    for parent in parents:
        tree = tree.get(parent) or {}
    if leaf not in tree:
        raise ValueError(f"there is no setting {name}")
    try:
        tree[leaf] = json.loads(value)
    except ValueError:
        raise ValueError(f"the value of {name} is not JSON (text needs quotes): {value}") from None


def load_recipe(path: Path, changes: list[str]) -> Recipe | Extension:
    """Read a recipe and apply changes such as `schedule.steps=100`, whose values are JSON."""
    try:
        tree = asdict(from_tree(json.loads(path.read_text(encoding="utf-8-sig"))))
        for change in changes:
            apply(change, tree)
        return from_tree(tree)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error
