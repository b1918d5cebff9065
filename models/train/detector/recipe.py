"""How a detector is trained."""

from dataclasses import dataclass, field

KINDS = ("person", "vehicle", "other")


@dataclass(frozen=True)
class DetectorRecipe:
    crops: int
    """How many crops go through the frozen network, once. Each takes 16 bytes a pixel on disk."""
    steps: int
    batch: int
    rate: float
    seed: int
    side: int = 192
    target: float = 44
    """The size in pixels at which the tracker's crops show their target."""
    full_size_level: bool = True
    """Whether the small-object head reads a shallow network's map of the full-size image."""
    epoch: int = 500
    """Steps between two reports and checkpoints."""
    odds: dict[str, float] = field(default_factory=dict)
    """How often each source is drawn from, by its folder's name; 10 unless given."""
    people: tuple[str, ...] = ("person", "pedestrian", "people")
    vehicles: tuple[str, ...] = ("car", "van", "truck", "bus", "minibus", "vehicle", "othervehicle")
    """Category names, in lower case. Any other is of the kind `other`."""

    def __post_init__(self) -> None:
        if self.side % 16:
            raise ValueError("detector.side must be a multiple of 16")
        if min(self.steps, self.batch, self.epoch) < 1 or self.crops < 4:
            raise ValueError("detector.steps, batch and epoch must be at least 1, and crops 4")

    def kind_of(self, category: str) -> int:
        name = category.lower()
        return 0 if name in self.people else 1 if name in self.vehicles else 2

    def rate_at(self, step: int) -> float:
        """Warm up over 100 steps, hold, then fall to zero over the last 60%."""
        return self.rate * min((step + 1) / 100, 1, (1 - step / self.steps) / 0.6)
