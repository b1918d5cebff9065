"""The training loop, which resumes from its last checkpoint."""

import logging
from collections import defaultdict, deque
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

from .data.batches import Batch, Batches, join
from .losses import measure
from .network.model import Model
from .recipe import Recipe

log = logging.getLogger(__name__)

REPORT_EVERY = 250
REPLAY_DEPTH = 100
WARM_UP = 100

RATES = {
    "classifier.feature_extractor": 0.5,
    "classifier.filter_initializer": 0.1,
    "classifier.filter_optimizer": 0.3,
    "": 1.0,
}
"""Shares of the recipe's rate, by the first prefix that a parameter's name has."""


def make_optimizer(model: Model) -> torch.optim.Optimizer:
    groups = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            share = next(share for prefix, share in RATES.items() if name.startswith(prefix))
            decays = parameter.dim() > 1 and not name.startswith("classifier.")
            groups[share, 0.05 * decays].append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "share": s, "weight_decay": d} for (s, d), p in groups.items()], fused=True
    )


def rate_at(step: int, steps: int) -> float:
    """Warm up, hold, then fall to zero over the second half."""
    return min((step + 1) / WARM_UP, 1, 2 * (1 - step / steps))


def summary(rows: list[dict[str, float]]) -> str:
    return ", ".join(f"{name} {np.mean([row[name] for row in rows]):.3f}" for name in rows[0])


@torch.no_grad()
def validate(model: Model, batches: list[Batch]) -> str:
    model.eval()
    rows = [{k: float(v) for k, v in measure(model, batch).items()} for batch in batches]
    model.train()
    return summary(rows)


def train(
    model: Model, recipe: Recipe, data: Batches, held_out: list[Batch], out: Path, workers: int
) -> None:
    """Leave `checkpoint.pt` and `model.safetensors` in `out`, both renewed at every report."""
    schedule, optimizer, checkpoint = recipe.schedule, make_optimizer(model), out / "checkpoint.pt"
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        if saved["recipe"]["model"] != recipe.model:
            raise ValueError(f"{checkpoint} belongs to another model: choose another --out")
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        first = saved["step"]
        log.info("resuming at step %d", first)
    else:
        model.classifier.feature_extractor.whiten(join([data[i] for i in range(20)]).maps)
        model.export(out / "untrained.safetensors")

    replay: deque[Batch] = deque(maxlen=REPLAY_DEPTH)
    rows = []
    steps = range(first, schedule.steps)
    for step, new in zip(
        steps, DataLoader(data, None, sampler=steps, num_workers=workers), strict=True
    ):
        replay.append(new)
        picks = np.random.default_rng(step).integers(
            len(replay), size=schedule.replayed // schedule.groups
        )
        for group in optimizer.param_groups:
            group["lr"] = schedule.rate * group["share"] * rate_at(step, schedule.steps)
        figures = measure(model, join([new, *(replay[pick] for pick in picks)]))
        optimizer.zero_grad()
        torch.autograd.backward([value for name, value in figures.items() if name.endswith("loss")])
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5, error_if_nonfinite=True)
        optimizer.step()
        rows.append({name: float(value.detach()) for name, value in figures.items()})

        if (step + 1) % REPORT_EVERY == 0 or step + 1 == schedule.steps:
            log.info("step %d: %s", step + 1, summary(rows))
            if held_out:
                log.info("  held out: %s", validate(model, held_out))
            rows.clear()
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state | {"step": step + 1, "recipe": asdict(recipe)}, out / "partial.pt")
            (out / "partial.pt").replace(checkpoint)
            model.export(out / "model.safetensors")
