"""What the network is trained to do."""

from typing import Self

import torch
from torch import Tensor, nn

from ..data.batches import Batch, Examples, Truth
from ..network.detector import Detectors
from ..network.model import Features, Model
from ..recipe import Recipe, Widths
from .dense import dense_losses
from .detection import detection_losses
from .distillation import Distillation, Teacher
from .identity import identity_losses
from .iou import iou_losses
from .score import score_losses


class Measure(nn.Module):
    """All that is trained. It gives losses, whose names end in "loss", and figures to watch."""

    detectors: Detectors | None
    distillation: Distillation | None

    def __init__(self, recipe: Recipe, dtype: torch.dtype) -> None:
        super().__init__()
        self.recipe, self.dtype = recipe, dtype
        self.model = Model(recipe.model, recipe.widths)
        channels, detection = self.model.feature_extractor.channels, recipe.detection
        self.detectors = Detectors(channels, recipe.widths, detection.forms) if detection else None
        self.distillation = None
        schedule = recipe.schedule
        for name, parameter in self.model.named_parameters():
            parameter.requires_grad_(schedule.groups > 0 and schedule.share_of(name) > 0)
        if self.detectors:
            for name, parameter in self.detectors.named_parameters():
                parameter.requires_grad_(schedule.share_of(name) > 0)
            self.detectors.detector.texture.requires_grad_(False)
        self.train()

    def learn_from(self, teacher: Teacher, widths: Widths) -> None:
        """`widths` are the teacher's."""
        if not (self.recipe.tunes_backbone and self.detectors):
            raise ValueError("--teacher needs a recipe that trains a backbone and a detector")
        self.detectors.detector.texture.requires_grad_(True)
        self.distillation = Distillation(teacher, self.recipe.widths, widths, self.model)

    def train(self, mode: bool = True) -> Self:
        """A frozen batch norm keeps its statistics too."""
        super().train(mode)
        for norm in (module for module in self.modules() if isinstance(module, nn.BatchNorm2d)):
            if self.recipe.schedule.fixed_statistics or not norm.weight.requires_grad:
                norm.eval()
        return self

    def mixed(self, truth: Truth) -> torch.autocast:
        return torch.autocast(truth.boxes.device.type, self.dtype, self.dtype != torch.float32)

    def forward(self, batch: Batch | Examples) -> dict[str, Tensor]:
        model, truth = self.model, batch.truth
        figures: dict[str, Tensor] = {}
        views = truth.repainted.numel()
        with self.mixed(truth):
            maps = batch.maps if isinstance(batch, Batch) else model.feature_extractor(batch.pixels)
        if views:
            with self.mixed(truth):
                features = model(own := maps.part(0, views))
                if self.distillation and self.detectors and isinstance(batch, Examples):
                    texture = self.detectors.detector.texture
                    figures |= self.distillation(batch.pixels[:views], own, features, texture)
            figures = self.tracking(features, truth) | figures
        if self.detectors and self.recipe.detection:
            with self.mixed(truth):
                large, small = self.detectors(maps.part(views), self.recipe.detection.tiles)
            figures |= detection_losses(large, small, truth.objects, truth.labelled)
        return figures

    def tracking(self, features: Features, truth: Truth) -> dict[str, Tensor]:
        model, recipe, boxes = self.model, self.recipe, truth.boxes
        with self.mixed(truth):
            if model.config["box"] == "dense":
                box = dense_losses(model.box_head, features.fine, boxes)
            else:
                box = iou_losses(model.bb_regressor, features, boxes, recipe)
        if model.config["box"] == "dense":
            box |= identity_losses(
                model.identity, features.appearance.float(), boxes, truth.repainted
            )
        # Steepest descent divides sums of squares, so it stays in float32.
        return box | score_losses(model.classifier, features.raw.float(), truth, recipe)
