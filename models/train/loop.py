"""The training loop, which resumes from its last checkpoint."""

import logging
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from . import checkpoint
from .data.batches import Batch, Examples
from .feed import Feed
from .files import write_model
from .losses import Measure
from .losses.distillation import Teacher
from .optimizers import Optimizers
from .recipe import FORMS, Recipe
from .start import inheritance, initialise, load_start, load_teacher
from .team import Team

log = logging.getLogger(__name__)

PROGRESS_EVERY = 250


def summary(rows: list[dict[str, Tensor]]) -> str:
    means = {name: torch.stack([row[name].float() for row in rows]).mean() for name in rows[0]}
    return ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())


class Trainer:
    """Leaves `checkpoint.pt` and `model.safetensors` in `out`, both renewed after every epoch.

    `start` is a model file to begin from, when there is nothing to resume.
    """

    def __init__(
        self,
        recipe: Recipe,
        team: Team,
        dtype: torch.dtype,
        out: Path,
        start: Path | None = None,
        teacher: Path | None = None,
    ) -> None:
        self.recipe, self.team, self.out, self.start, self.teacher = (
            recipe,
            team,
            out,
            start,
            teacher,
        )
        self.checkpoint, schedule = out / "checkpoint.pt", recipe.schedule
        if team.size > 1 and (schedule.minutes or not schedule.groups):
            raise ValueError("schedule.minutes, and a detector alone, need a single process")
        written = {self.path_of(name).resolve() for name in ("model", "untrained", *FORMS)}
        for path in (path for path in (start, teacher) if path and path.resolve() in written):
            raise ValueError(f"{path} would be written over: choose another --out")
        torch.manual_seed(schedule.seed)
        self.measure = measure = Measure(recipe, dtype)
        if teacher:
            model, widths = load_teacher(teacher)
            measure.learn_from(Teacher(model, dtype, team.device), widths)
        measure.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        scaler = torch.GradScaler(team.device.type, enabled=dtype == torch.float16)
        self.optimizers = Optimizers(measure, schedule, scaler)
        self.progress = checkpoint.Progress()

    def train(self, feed: Feed) -> None:
        self.begin(feed)
        schedule, progress = self.recipe.schedule, self.progress
        if schedule.progress(progress.step, progress.seconds) >= 1:
            return log.info("this run has finished: choose another --out for a new one")
        steps, held_out, rows = range(progress.step, schedule.steps), feed.held_out(), []
        if held_out and self.recipe.continues and progress.step == 0:
            log.info("  held out: %s", self.validate(held_out))
        measure = self.team.synchronised(self.measure)
        # Gradients are averaged over processes, whose parts of a batch may differ in size.
        weight = feed.groups * self.team.size / schedule.groups if schedule.groups else 1
        began = time.monotonic() - progress.seconds
        for step, batch in zip(steps, feed.batches(steps), strict=True):
            entropy = np.random.SeedSequence([schedule.seed, step, self.team.rank])
            torch.manual_seed(entropy.generate_state(1)[0])
            figures = measure(batch)
            losses = [value for name, value in figures.items() if name.endswith("loss")]
            rate = schedule.rate_at(step, progress.seconds)
            self.optimizers.step(weight * torch.stack(losses).sum(), rate)
            rows.append({name: value.detach() for name, value in figures.items()})

            progress.step, progress.seconds = step + 1, time.monotonic() - began
            done = schedule.progress(progress.step, progress.seconds) >= 1
            ends_epoch = progress.step % schedule.epoch == 0 or done
            if ends_epoch and self.team.leads:
                self.save()
            if ends_epoch or len(rows) == PROGRESS_EVERY:
                log.info("step %d: %s", progress.step, summary(rows))
                rows.clear()
            if ends_epoch and held_out:
                log.info("  held out: %s", self.validate(held_out))
            if done:
                return log.info("wrote %s", self.path_of("model"))

    def begin(self, feed: Feed) -> None:
        """Put the weights in place."""
        measure, team, recipe = self.measure, self.team, self.recipe
        saved = team.from_leader(checkpoint.read(self.checkpoint) if team.leads else None)
        if saved:
            self.progress = checkpoint.restore(saved, self.checkpoint, measure, self.optimizers)
        else:
            load_start(measure.model, self.start)
        if not recipe.tunes_backbone:
            feed.frozen = measure.model.feature_extractor.frozen(measure.dtype)
        if saved:
            return log.info("resuming at step %d", self.progress.step)

        same = (not recipe.tunes_backbone, not recipe.schedule.groups)
        self.progress.inherited = inheritance(self.start or self.teacher, *same)
        initialise(measure, feed, self.start)
        if team.leads:
            self.out.mkdir(parents=True, exist_ok=True)
            self.write("untrained")

    @torch.no_grad()
    def validate(self, batches: list[Batch | Examples]) -> str:
        """With the same random boxes each time, so that the figures can be compared."""
        torch.manual_seed(self.recipe.schedule.seed)
        self.measure.eval()
        rows = [self.measure(batch) for batch in batches]
        self.measure.train()
        return summary(rows)

    def path_of(self, name: str) -> Path:
        return self.out / f"{name}.safetensors"

    def write(self, name: str, form: str | None = None) -> None:
        model, detectors = self.measure.model, self.measure.detectors
        form = form or next(iter(detectors.forms if detectors else ()), None)
        inherited, half = self.progress.inherited, self.recipe.half
        write_model(model, self.path_of(name), detectors, form, inherited, half)

    def save(self) -> None:
        self.write("model")
        for form in self.measure.detectors.forms[1:] if self.measure.detectors else ():
            self.write(form, form)
        checkpoint.save(self.checkpoint, self.measure, self.optimizers, self.progress)
