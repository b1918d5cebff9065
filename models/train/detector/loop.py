"""Trains the detector on cached maps, and resumes from its last checkpoint."""

import logging
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..files import extend_model, read_model, save_checkpoint
from ..loop import summary
from ..network.detector import Detector
from ..network.model import Model
from ..recipe import Widths
from .cache import Pairs
from .loss import detector_losses
from .recipe import DetectorRecipe
from .scenes import Scenes

log = logging.getLogger(__name__)

HELD_OUT_PAIRS = 100


def frozen_model(path: Path) -> Model:
    """The backbone and the fusion of a model file."""
    config, tensors = read_model(path)
    if config["fusion"] != "lateral" or config["box"] != "dense":
        raise ValueError(f"{path} has no fused map and dense box head, which the detector needs")
    sides = {
        "shallow": "pyramid.shallow.stem.0.weight",
        "fine": "pyramid.lateral2.0.weight",
        "coarse": "pyramid.lateral3.0.weight",
        "classifier": "classifier.feature_extractor.layer3.weight",
    }
    model = Model(config, Widths(**{k: len(tensors[v]) for k, v in sides.items() if v in tensors}))
    if source := config["backbone"].get("source"):
        model.feature_extractor.fetch(source)
    model.load_state_dict(tensors, strict=False)
    return model.requires_grad_(False)


def exported(detector: Detector, whitening: nn.ModuleList) -> dict[str, Tensor]:
    """The detector's tensors, with each stage's whitening folded into the layer that reads it."""
    tensors = {k: v for k, v in detector.state_dict().items() if v.is_floating_point()}
    for stage, conv in enumerate(whitening, 1):
        name, (matrix, bias) = f"lateral{stage}", conv.state_dict().values()
        weight = tensors[f"{name}.0.weight"].flatten(1)
        tensors[f"{name}.0.weight"] = (weight @ matrix.flatten(1))[..., None, None]
        tensors[f"{name}.1.running_mean"] = tensors[f"{name}.1.running_mean"] - weight @ bias
    tensors |= {f"texture.{name}": value for name, value in whitening[1].state_dict().items()}
    return {f"detector.{name}": value.cpu().contiguous() for name, value in tensors.items()}


def train_detector(
    recipe: DetectorRecipe, data: Path, without: list[str], start: Path, out: Path, workers: int
) -> None:
    """Leaves `checkpoint.pt` and `model.safetensors` in `out`, and the maps in `out/crops`."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model, count = frozen_model(start), recipe.crops // 2
    pairs, checks = (
        Pairs(Scenes(data, without, recipe, held), model, recipe, out / name, device)
        for held, name in ((False, "crops"), (True, "held-out"))
    )
    if not pairs.scenes.all:
        raise ValueError(f"{data} holds no object that can be trained on")
    checks.whitening = pairs.whitening
    torch.manual_seed(recipe.seed)
    channels = tuple(len(conv.get_parameter("weight")) for conv in pairs.whitening)
    fine = len(model.get_parameter("pyramid.lateral2.0.weight"))
    detector = Detector(channels, fine, recipe.full_size_level)
    detector.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    groups = [
        {"params": [p for p in detector.parameters() if (p.dim() > 1) == decays], "weight_decay": d}
        for decays, d in ((True, 0.05), (False, 0))
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    parts = {"detector": detector, "optimizer": optimizer, "whitening": pairs.whitening}
    checkpoint = out / "checkpoint.pt"

    def save(step: int) -> None:
        state = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
        save_checkpoint(state | {"step": step, "recipe": asdict(recipe)}, checkpoint)

    if not checkpoint.exists():
        pairs.whiten()
        save(0)
    saved = torch.load(checkpoint, device)
    if any(saved["recipe"][k] != getattr(recipe, k) for k in ("side", "seed", "full_size_level")):
        raise ValueError(f"{checkpoint} belongs to another detector: choose another --out")
    for name, part in parts.items():
        part.load_state_dict(saved[name])  # type: ignore[attr-defined]
    # Worker processes cannot share a GPU.
    pairs.fill(count, workers if device.type == "cpu" else 0)

    half, rows = max(recipe.batch // 2, 1), []
    for step in range(saved["step"], recipe.steps):
        epoch, place = divmod(step * half, count)
        order = np.random.default_rng([recipe.seed, epoch]).permutation(count)
        inputs, labels = pairs.batch(order.take(range(place, place + half), mode="wrap").tolist())
        figures = detector_losses(detector(inputs), labels)
        for group in optimizer.param_groups:
            group["lr"] = recipe.rate_at(step)
        optimizer.zero_grad()
        torch.stack([v for name, v in figures.items() if name.endswith("loss")]).sum().backward()
        nn.utils.clip_grad_norm_(detector.parameters(), 5, error_if_nonfinite=True)
        optimizer.step()
        rows.append({name: value.detach() for name, value in figures.items()})
        if (step + 1) % recipe.epoch == 0 or step + 1 == recipe.steps:
            save(step + 1)
            extend_model(start, exported(detector, pairs.whitening), out / "model.safetensors")
            log.info("step %d: %s", step + 1, summary(rows))
            rows.clear()
            if checks.scenes.all:
                log.info("  held out: %s", validate(detector, checks, min(HELD_OUT_PAIRS, count)))


@torch.no_grad()
def validate(detector: Detector, checks: Pairs, count: int) -> str:
    detector.eval()
    batches = (checks.batch(list(range(at, min(at + 10, count)))) for at in range(0, count, 10))
    rows = [detector_losses(detector(inputs), labels) for inputs, labels in batches]
    detector.train()
    return summary(rows)
