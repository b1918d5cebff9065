"""The training loop, which resumes from its last checkpoint."""

import logging
import math
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .data.batches import Batch, Examples
from .feed import Feed
from .files import (
    inheritance,
    load_detectors,
    load_start,
    load_teacher,
    save_checkpoint,
    write_model,
)
from .losses import Measure
from .losses.distillation import Distillation, Teacher
from .network.classifier import Projection
from .network.layers import whiten
from .optimizers import Optimizers
from .recipe import Recipe
from .team import Team

log = logging.getLogger(__name__)

PROGRESS_EVERY = 250
WHITENING_PICTURES, WHITENING_BATCHES = 360, 20


def summary(rows: list[dict[str, Tensor]]) -> str:
    means = {name: torch.stack([row[name].float() for row in rows]).mean() for name in rows[0]}
    return ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())


class Trainer:
    """Leaves `checkpoint.pt` and `model.safetensors` in `out`, both renewed after every epoch."""

    def __init__(
        self, recipe: Recipe, team: Team, dtype: torch.dtype, out: Path, teacher: Path | None = None
    ) -> None:
        self.recipe, self.team, self.dtype, self.out = recipe, team, dtype, out
        self.checkpoint, self.teacher, schedule = out / "checkpoint.pt", teacher, recipe.schedule
        if team.size > 1 and (schedule.minutes or not schedule.groups):
            raise ValueError("schedule.minutes, and a detector alone, need a single process")
        torch.manual_seed(schedule.seed)
        self.measure = measure = Measure(recipe, dtype)
        self.model, self.detectors = measure.model, measure.detectors
        for name, parameter in self.model.named_parameters():
            parameter.requires_grad_(schedule.groups > 0 and schedule.share_of(name) > 0)
        if self.detectors:
            self.detectors.detector.texture.requires_grad_(teacher is not None)
        if teacher:
            if not (recipe.tunes_backbone and recipe.detection):
                raise ValueError("--teacher needs a recipe that trains a backbone and a detector")
            model, widths = load_teacher(teacher)
            teaching = Teacher(model, dtype, team.device)
            measure.distillation = Distillation(teaching, recipe.widths, widths, self.model)
        measure.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizers = Optimizers(measure, schedule)
        self.scaler = torch.GradScaler(team.device.type, enabled=dtype == torch.float16)
        self.inherited: dict[str, Any] = {}
        self.seconds = 0.0

    def train(self, feed: Feed, start: Path | None) -> None:
        """`start` is a model file to begin from, when there is nothing to resume."""
        schedule = self.recipe.schedule
        first = self.begin(feed, start)
        steps = range(first, schedule.steps if schedule.progress(first, self.seconds) < 1 else 0)
        held_out, rows = feed.held_out(), []
        measure = self.team.synchronised(self.measure)
        # Gradients are averaged over processes, whose parts of a batch may differ in size.
        weight = feed.groups * self.team.size / schedule.groups if schedule.groups else 1
        began = time.monotonic() - self.seconds
        for step, batch in zip(steps, feed.batches(steps), strict=True):
            entropy = np.random.SeedSequence([schedule.seed, step, self.team.rank])
            torch.manual_seed(entropy.generate_state(1)[0])
            figures = measure(batch)
            losses = [value for name, value in figures.items() if name.endswith("loss")]
            self.descend(weight * torch.stack(losses).sum(), schedule.rate_at(step, self.seconds))
            rows.append({name: value.detach() for name, value in figures.items()})

            self.seconds = time.monotonic() - began
            done = schedule.progress(step + 1, self.seconds) >= 1
            ends_epoch = (step + 1) % schedule.epoch == 0 or done
            if ends_epoch and self.team.leads:
                self.save(step + 1)
            if ends_epoch or len(rows) == PROGRESS_EVERY:
                log.info("step %d: %s", step + 1, summary(rows))
                rows.clear()
            if ends_epoch and held_out:
                log.info("  held out: %s", self.validate(held_out))
            if done:
                break

    def begin(self, feed: Feed, start: Path | None) -> int:
        """Put the weights in place, and give the first step that is still to do."""
        model, team, recipe = self.model, self.team, self.recipe
        found = team.leads and self.checkpoint.exists()
        saved = team.from_leader(torch.load(self.checkpoint, "cpu") if found else None)
        if saved:
            self.restore(saved)
        elif not (start or recipe.schedule.groups):
            raise ValueError("this recipe adds a detector to a model: name one with --start")
        else:
            load_start(model, start)
        if not recipe.tunes_backbone:
            feed.frozen = model.feature_extractor.frozen(self.dtype)
        if saved:
            log.info("resuming at step %d", saved["step"])
            return int(saved["step"])

        same = (not recipe.tunes_backbone, not recipe.schedule.groups)
        self.inherited = inheritance(start or self.teacher, *same)
        self.whiten(feed, start)
        if team.leads:
            self.out.mkdir(parents=True, exist_ok=True)
            self.write("untrained")
        return 0

    def whiten(self, feed: Feed, start: Path | None) -> None:
        """Fit the layers that begin as a map's main components."""
        features, distillation = self.model.classifier.feature_extractor, self.measure.distillation
        projects = isinstance(features, Projection) and not start
        detects = self.detectors and not load_detectors(self.detectors, start)
        if not (projects or detects or distillation):
            return
        first = feed.first(feed.data, WHITENING_PICTURES, WHITENING_BATCHES)
        pixels = torch.cat([examples.pixels for examples in first]).to(self.team.device)
        if distillation:
            return distillation.whiten(pixels, self.dtype)
        maps = (feed.frozen or self.model.feature_extractor.frozen(self.dtype))(pixels)
        if projects and isinstance(features, Projection):
            features.whiten(maps)
        if detects and self.detectors:
            whiten(self.detectors.detector.texture, maps.layer2)

    def descend(self, loss: Tensor, rate: float) -> None:
        scaler, optimizers = self.scaler, self.optimizers
        self.measure.zero_grad()
        torch.autograd.backward(scaler.scale(loss))
        optimizers.prepare(rate)
        for optimizer in optimizers.all:
            scaler.unscale_(optimizer)
        # In float16 an overflow is expected now and then, and the scaler skips that step.
        torch.nn.utils.clip_grad_norm_(
            self.measure.parameters(),
            self.recipe.schedule.clip or math.inf,
            error_if_nonfinite=not scaler.is_enabled(),
        )
        for optimizer in optimizers.all:
            scaler.step(optimizer)
        scaler.update()

    @torch.no_grad()
    def validate(self, batches: list[Batch | Examples]) -> str:
        self.measure.eval()
        rows = [self.measure(batch) for batch in batches]
        self.measure.train()
        return summary(rows)

    def write(self, name: str, form: str | None = None) -> None:
        form = form or next(iter(self.detectors.forms if self.detectors else ()), None)
        path = self.out / f"{name}.safetensors"
        write_model(self.model, path, self.detectors, form, self.inherited, self.recipe.half)

    def save(self, step: int) -> None:
        self.write("model")
        for form in self.detectors.forms[1:] if self.detectors else ():
            self.write(form, form)
        state = {
            "weights": self.measure.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers.all],
            "scaler": self.scaler.state_dict(),
            "inherited": self.inherited,
            "step": step,
            "seconds": self.seconds,
            "recipe": asdict(self.recipe),
        }
        save_checkpoint(state, self.checkpoint)

    def restore(self, saved: dict[str, Any]) -> None:
        ours, theirs = asdict(self.recipe), saved["recipe"]
        same = saved.get("weights", {}).keys() == self.measure.state_dict().keys()
        if not same or any(theirs[name] != ours[name] for name in ("model", "widths")):
            raise ValueError(f"{self.checkpoint} belongs to another model: choose another --out")
        for name in ("shares", "muon"):
            if theirs["schedule"][name] != ours["schedule"][name]:
                raise ValueError(
                    f"{self.checkpoint} has other schedule.{name}: choose another --out"
                )
        self.measure.load_state_dict(saved["weights"])
        for optimizer, state in zip(self.optimizers.all, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        if saved["scaler"]:
            self.scaler.load_state_dict(saved["scaler"])
        self.inherited, self.seconds = saved["inherited"], saved["seconds"]
