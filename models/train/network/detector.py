"""Finds every object: a kind's score and a box at each cell, at strides 8 and 4."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import conv_bn
from .pyramid import Shallow

KIND_COUNT = 3
COARSE, WIDTH, NARROW = 96, 64, 32
DILATIONS = (1, 2, 1, 1)


class Inputs(NamedTuple):
    """The normalised image, the backbone's stages and the tracker's fused map."""

    image: Tensor
    layer1: Tensor
    layer2: Tensor
    layer3: Tensor
    fine: Tensor


def predictor(width: int) -> nn.Conv2d:
    """Gives each kind's logit, then the inverse sinh of the distances to the four sides."""
    conv = nn.Conv2d(width, KIND_COUNT + 4, 1)
    nn.init.normal_(conv.weight, std=0.01)
    conv.get_parameter("bias").data.copy_(torch.tensor([-4.0] * KIND_COUNT + [1.2] * 4))
    return conv


def through(tower: nn.ModuleList, x: Tensor) -> Tensor:
    for layer in tower:
        x = functional.relu(x + layer(x))
    return x


class Detector(nn.Module):
    def __init__(self, channels: tuple[int, ...], fine: int, full_size_level: bool) -> None:
        super().__init__()
        self.lateral3 = conv_bn(channels[2], COARSE, 1)
        self.context = nn.ModuleList(conv_bn(COARSE, COARSE, 3, dilation=d) for d in (1, 2))
        self.descend = conv_bn(COARSE, WIDTH, 1)
        self.lateral2 = conv_bn(channels[1], WIDTH, 1)
        self.fused = conv_bn(fine, WIDTH, 1)
        self.tower = nn.ModuleList(conv_bn(WIDTH, WIDTH, 3, dilation=d) for d in DILATIONS)
        self.predict = predictor(WIDTH)
        self.shallow = Shallow(16, NARROW) if full_size_level else None
        self.lateral1 = conv_bn(channels[0], NARROW, 1)
        self.narrow = conv_bn(WIDTH, NARROW, 1)
        self.small_tower = nn.ModuleList(conv_bn(NARROW, NARROW, 3) for _ in range(2))
        self.small_predict = predictor(NARROW)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Predictions at stride 8 for all, and at stride 4 for the last `len(image)` of them."""
        coarse = self.descend(through(self.context, self.lateral3(inputs.layer3).relu()))
        x = self.lateral2(inputs.layer2) + self.fused(inputs.fine)
        x = through(self.tower, functional.relu(x + functional.interpolate(coarse, scale_factor=2)))
        y = functional.interpolate(self.narrow(x[-len(inputs.image) :]), scale_factor=2)
        y = y + self.lateral1(inputs.layer1)
        if self.shallow is not None:
            y = y + self.shallow.level(inputs.image)
        return self.predict(x), self.small_predict(through(self.small_tower, y.relu()))
