"""The file from which a run resumes."""

import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from .files import replacing
from .losses import Measure
from .optimizers import Optimizers


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0
    inherited: dict[str, Any] = field(default_factory=dict)


def save(path: Path, measure: Measure, optimizers: Optimizers, progress: Progress) -> None:
    state = {
        "weights": measure.state_dict(),
        "optimizers": [optimizer.state_dict() for optimizer in optimizers.all],
        "scaler": optimizers.scaler.state_dict(),
        "recipe": asdict(measure.recipe),
        **vars(progress),
    }
    with replacing(path) as file:
        torch.save(state, file)


def read(path: Path) -> dict[str, Any] | None:
    try:
        return dict(torch.load(path, "cpu")) if path.exists() else None
    except (EOFError, RuntimeError, pickle.UnpicklingError) as error:
        raise ValueError(f"{path} is not a checkpoint: choose another --out") from error


def restore(
    saved: dict[str, Any], path: Path, measure: Measure, optimizers: Optimizers
) -> Progress:
    ours, theirs = asdict(measure.recipe), saved.get("recipe", {})
    same = saved.get("weights", {}).keys() == measure.state_dict().keys()
    if not same or any(theirs[name] != ours[name] for name in ("model", "widths")):
        raise ValueError(f"{path} belongs to another model: choose another --out")
    # These decide which weights the optimizers hold, and are part of their state.
    fixed = [
        n
        for n in ("shares", "muon", "weight_decay")
        if theirs["schedule"][n] != ours["schedule"][n]
    ]
    if bool(theirs["schedule"]["groups"]) != bool(ours["schedule"]["groups"]):
        fixed.append("groups")
    if fixed:
        raise ValueError(f"{path} has other schedule.{fixed[0]}: choose another --out")
    measure.load_state_dict(saved["weights"])
    for optimizer, state in zip(optimizers.all, saved["optimizers"], strict=True):
        optimizer.load_state_dict(state)
    if saved["scaler"]:
        optimizers.scaler.load_state_dict(saved["scaler"])
    return Progress(saved["step"], saved["seconds"], saved["inherited"])
