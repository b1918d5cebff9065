"""What a student learns from a teacher: to predict its maps, each through one linear layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..network.backbone import Maps
from ..network.layers import whiten
from ..network.model import Features, Model
from ..recipe import Widths

WEIGHTS = {"texture": 2, "layer3": 2, "raw": 2, "fine": 1}


class Teacher:
    """Is no module, so that its weights are neither trained nor saved."""

    def __init__(self, model: Model, dtype: torch.dtype, device: torch.device) -> None:
        self.model = model.eval().requires_grad_(False).to(device)
        self.backbone = model.feature_extractor.frozen(dtype)

    @torch.no_grad()
    def __call__(self, pixels: Tensor) -> dict[str, Tensor]:
        return named(maps := self.backbone(pixels), self.model(maps))


def named(maps: Maps, features: Features) -> dict[str, Tensor]:
    return {
        "texture": maps.layer2,
        "layer3": maps.layer3,
        "raw": features.raw,
        "fine": features.fine,
    }


class Distillation(nn.Module):
    """The student predicts the main components of each map, as many as it has channels."""

    def __init__(self, teacher: Teacher, own: Widths, theirs: Widths, student: Model) -> None:
        super().__init__()
        self.teacher = teacher
        ours, wide = (
            (*model.feature_extractor.channels[1:], widths.classifier, widths.fine)
            for model, widths in ((student, own), (teacher.model, theirs))
        )
        self.whitening, self.adapters = nn.ModuleDict(), nn.ModuleDict()
        for name, narrow, full in zip(WEIGHTS, ours, wide, strict=True):
            kept = min(narrow, full, own.texture if name == "texture" else full)
            self.whitening[name] = nn.Conv2d(full, kept, 1).requires_grad_(False)
            if name != "texture":
                self.adapters[name] = nn.Conv2d(narrow, kept, 1)

    def whiten(self, pixels: Tensor, dtype: torch.dtype) -> None:
        with torch.autocast(pixels.device.type, dtype, enabled=dtype != torch.float32):
            maps = self.teacher(pixels)
        for name, conv in self.whitening.items():
            assert isinstance(conv, nn.Conv2d)
            whiten(conv, maps[name])

    def forward(
        self, pixels: Tensor, maps: Maps, features: Features, texture: nn.Module
    ) -> dict[str, Tensor]:
        """`texture` is the student's own layer for the teacher's whitened second stage."""
        theirs, figures = self.teacher(pixels), {}
        for name, own in named(maps, features).items():
            adapter = texture if name == "texture" else self.adapters[name]
            # Cells of unit length are scaled to values of about 1.
            guess = adapter(own * own.shape[1] ** 0.5 if name == "raw" else own)
            error = functional.mse_loss(guess.float(), self.whitening[name](theirs[name]).float())
            figures[f"{name} loss"] = WEIGHTS[name] * error
        return figures
