"""The training loop, which resumes from its last checkpoint."""

import logging
import math
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .data.batches import Batch, Examples, join
from .feed import Feed
from .files import load_start, save_checkpoint, write_model
from .losses import Measure
from .network.classifier import Projection
from .network.model import Model
from .recipe import Recipe, Schedule
from .team import Team

log = logging.getLogger(__name__)

PROGRESS_EVERY = 250
WHITENING_BATCHES = 20


def make_optimizer(model: Model, schedule: Schedule) -> torch.optim.Optimizer:
    groups = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            decays = parameter.dim() > 1 and not name.startswith("classifier.")
            groups[schedule.share_of(name), schedule.weight_decay * decays].append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "share": s, "weight_decay": d} for (s, d), p in groups.items()], fused=True
    )


def summary(rows: list[dict[str, Tensor]]) -> str:
    means = {name: torch.stack([row[name].float() for row in rows]).mean() for name in rows[0]}
    return ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())


class Trainer:
    """Leaves `checkpoint.pt` and `model.safetensors` in `out`, both renewed after every epoch."""

    def __init__(self, recipe: Recipe, team: Team, dtype: torch.dtype, out: Path) -> None:
        self.recipe, self.team, self.dtype, self.out = recipe, team, dtype, out
        self.checkpoint = out / "checkpoint.pt"
        torch.manual_seed(recipe.schedule.seed)
        self.model = Model(recipe.model, recipe.widths)
        for name, parameter in self.model.named_parameters():
            parameter.requires_grad_(recipe.schedule.share_of(name) > 0)
        self.model.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.measure = Measure(self.model, recipe, dtype)
        self.optimizer = make_optimizer(self.model, recipe.schedule)
        self.scaler = torch.GradScaler(team.device.type, enabled=dtype == torch.float16)

    def train(self, feed: Feed, start: Path | None) -> None:
        """`start` is a model file to begin from, when there is nothing to resume."""
        schedule = self.recipe.schedule
        steps = range(self.begin(feed, start), schedule.steps)
        held_out, rows = feed.held_out(), []
        measure = self.team.synchronised(self.measure)
        # Gradients are averaged over processes, whose parts of a batch may differ in size.
        weight = feed.groups * self.team.size / schedule.groups
        for step, batch in zip(steps, feed.batches(steps), strict=True):
            entropy = np.random.SeedSequence([schedule.seed, step, self.team.rank])
            torch.manual_seed(entropy.generate_state(1)[0])
            figures = measure(batch)
            losses = [value for name, value in figures.items() if name.endswith("loss")]
            self.descend(weight * torch.stack(losses).sum(), step)
            rows.append({name: value.detach() for name, value in figures.items()})

            ends_epoch = (step + 1) % schedule.epoch == 0 or step + 1 == schedule.steps
            if ends_epoch and self.team.leads:
                self.save(step + 1)
            if ends_epoch or len(rows) == PROGRESS_EVERY:
                log.info("step %d: %s", step + 1, summary(rows))
                rows.clear()
            if ends_epoch and held_out:
                log.info("  held out: %s", self.validate(held_out))

    def begin(self, feed: Feed, start: Path | None) -> int:
        """Put the weights in place, and give the first step that is still to do."""
        model, team = self.model, self.team
        found = team.leads and self.checkpoint.exists()
        saved = team.from_leader(torch.load(self.checkpoint, "cpu") if found else None)
        if saved:
            self.restore(saved)
        else:
            load_start(model, start)
        if not self.recipe.tunes_backbone:
            feed.frozen = model.feature_extractor.frozen(self.dtype)
        if saved:
            log.info("resuming at step %d", saved["step"])
            return int(saved["step"])

        features = model.classifier.feature_extractor
        if isinstance(features, Projection) and not start:
            backbone = feed.frozen or model.feature_extractor.frozen(self.dtype)
            examples = (feed.data[index].to(team.device) for index in range(WHITENING_BATCHES))
            features.whiten(join([Batch(backbone(x), *labels) for x, *labels in examples]).maps)
        if team.leads:
            self.out.mkdir(parents=True, exist_ok=True)
            write_model(model, self.out / "untrained.safetensors")
        return 0

    def descend(self, loss: Tensor, step: int) -> None:
        schedule, optimizer, scaler = self.recipe.schedule, self.optimizer, self.scaler
        for group in optimizer.param_groups:
            group["lr"] = schedule.rate_at(step) * group["share"]
        optimizer.zero_grad()
        torch.autograd.backward(scaler.scale(loss))
        scaler.unscale_(optimizer)
        # In float16 an overflow is expected now and then, and the scaler skips that step.
        torch.nn.utils.clip_grad_norm_(
            self.model.parameters(),
            schedule.clip or math.inf,
            error_if_nonfinite=not scaler.is_enabled(),
        )
        scaler.step(optimizer)
        scaler.update()

    @torch.no_grad()
    def validate(self, batches: list[Batch | Examples]) -> str:
        self.measure.eval()
        rows = [self.measure(batch) for batch in batches]
        self.measure.train()
        return summary(rows)

    def save(self, step: int) -> None:
        write_model(self.model, self.out / "model.safetensors")
        state = {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "scaler": self.scaler.state_dict(),
            "step": step,
            "recipe": asdict(self.recipe),
        }
        save_checkpoint(state, self.checkpoint)

    def restore(self, saved: dict[str, Any]) -> None:
        recipe, theirs = self.recipe, saved["recipe"]
        same_widths = theirs["widths"].items() <= asdict(recipe.widths).items()
        if theirs["model"] != recipe.model or not same_widths:
            raise ValueError(f"{self.checkpoint} belongs to another model: choose another --out")
        if theirs["schedule"].get("shares", recipe.schedule.shares) != recipe.schedule.shares:
            raise ValueError(f"{self.checkpoint} has other schedule.shares: choose another --out")
        self.model.load_state_dict(saved["model"])
        self.optimizer.load_state_dict(saved["optimizer"])
        if saved.get("scaler"):
            self.scaler.load_state_dict(saved["scaler"])
