"""A recipe: the model's configuration, as the model file carries it, and how to train it."""

from dataclasses import dataclass, field
from typing import Any

KINDS = ("person", "vehicle", "other")
FORMS = ("proposer", "fused", "plain")
USUAL_ODDS = 10
"""How often a source is drawn from, unless the recipe gives its odds."""


@dataclass(frozen=True)
class Widths:
    """Channel counts. The model file does not repeat them: its weights' shapes say."""

    stem: int = 64
    stem_side: int = 7
    layer1: int = 64
    layer2: int = 128
    layer3: int = 256
    """Of the backbone's stages, before a bottleneck block's expansion."""
    shallow: int = 64
    fine: int = 512
    coarse: int = 128
    classifier: int = 512
    iou: int = 256
    iou_hidden: int = 256
    detector: int = 64
    detector_coarse: int = 96
    texture: int = 128


@dataclass(frozen=True)
class Views:
    """Each object is seen in `count` square crops of `side` pixels, about `target` pixels large."""

    side: int
    target: float
    count: int
    learned: int = 1
    """The filter is learned on this many of the views and tested on the others."""
    odds: dict[str, float] = field(default_factory=dict)
    """How often each source is drawn from, by its folder's name."""


@dataclass(frozen=True)
class Detection:
    """A step trains the detector on `crops` like a tracker's and on `tiles` of whole pictures."""

    crops: int
    tiles: int
    target: float = 44
    """The size in pixels at which a crop shows its target. Its side is that of the views."""
    mosaics: float = 0.2
    """The share of both that are four smaller ones."""
    forms: tuple[str, ...] = ()
    """The heads for small objects to train. The first goes into the model, and others beside it.

    In a recipe that `continues` a model, null means that model's own.
    """
    odds: dict[str, float] = field(default_factory=dict)
    tile_odds: dict[str, float] = field(default_factory=dict)
    people: tuple[str, ...] = ("person", "pedestrian", "people")
    vehicles: tuple[str, ...] = ("car", "van", "truck", "bus", "minibus", "vehicle", "othervehicle")
    """Category names, in lower case. Any other is of the kind `other`."""

    def __post_init__(self) -> None:
        if min(self.crops, self.tiles) < 1:
            raise ValueError("detection.crops and tiles must be at least 1")
        if set(self.forms) - set(FORMS):
            raise ValueError(f"detection.forms may hold {', '.join(FORMS)}")

    def kind_of(self, category: str) -> int:
        name = category.lower()
        return 0 if name in self.people else 1 if name in self.vehicles else 2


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
    """A step trains on `groups` new objects and `replayed` ones whose backbone maps were kept.

    With no groups, the tracker's weights stay as they are.
    """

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
    muon: float = 0
    """Unless 0, Muon trains the convolutions before batch norms, at this multiple of the rate."""
    minutes: float | None = None
    """Ends the run, and its fall of the rate, after this long if its steps take longer."""
    warm_up: int = 100
    """Steps over which the trapezium rises."""
    fixed_statistics: bool = False
    """Whether batch norms keep the statistics that they start with, as small batches need."""
    held_out: int = 1000
    """About how many crops of the held-out pictures are scored after each epoch."""

    def __post_init__(self) -> None:
        for name in ("steps", "epoch", "warm_up", "rate", "minutes", "clip", "drop_every"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise ValueError(f"schedule.{name} must be above 0")

    def share_of(self, name: str) -> float:
        return next((share for module, share in self.shares.items() if name.startswith(module)), 1)

    def progress(self, step: int, seconds: float) -> float:
        return max(step / self.steps, seconds / 60 / self.minutes if self.minutes else 0)

    def rate_at(self, step: int, seconds: float = 0) -> float:
        if self.drop_every:
            return self.rate * 0.2 ** (step // (self.epoch * self.drop_every))
        # Warm up, hold, then fall to zero over the last 60%.
        rising, falling = (step + 1) / self.warm_up, (1 - self.progress(step, seconds)) / 0.6
        return self.rate * min(rising, 1, falling)


@dataclass(frozen=True)
class Recipe:
    model: dict[str, Any]
    widths: Widths
    views: Views
    schedule: Schedule
    objective: Objective = field(default_factory=Objective)
    continues: bool = False
    """Whether `model` and `widths` are those of the model in `--start`, which is then needed."""
    video_gigabytes: float | None = None
    """Keeps the videos' frames decoded in memory, and uses only as many as fit in this much."""
    footage: Footage | None = None
    detection: Detection | None = None
    half: bool = False
    """Whether the model file holds the kernels that were trained in float16."""

    def __post_init__(self) -> None:
        if (self.tunes_backbone or self.detection) and self.schedule.replayed:
            raise ValueError("schedule.replayed must be 0 when the backbone or detector is trained")
        if self.footage and self.detection:
            raise ValueError("footage boxes one object a frame, from which no detector can learn")
        if not 0 < self.views.learned < self.views.count:
            raise ValueError("views.learned must be at least 1 and less than views.count")
        if self.views.side % 16:
            raise ValueError("views.side must be a multiple of 16")
        if self.video_gigabytes is not None and self.video_gigabytes <= 0:
            raise ValueError("video_gigabytes must be above 0")
        detects_alone = self.detection and self.continues and not self.tunes_backbone
        if self.schedule.groups < 1 and not detects_alone:
            raise ValueError(
                "schedule.groups may be 0 only for a detector, in a recipe that continues a model"
                " with its backbone frozen"
            )

    @property
    def tunes_backbone(self) -> bool:
        return self.schedule.share_of("feature_extractor.") > 0
