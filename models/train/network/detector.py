"""Finds every object: each kind's score, and a box, at every cell of a map."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..recipe import KINDS, Widths
from .backbone import Backbone, Maps
from .layers import conv_bn

PROPOSER = {"block": "basic", "blocks": [1, 2, 2]}
PROPOSER_WIDTHS = Widths(stem=32, stem_side=5, layer1=48, layer2=80, layer3=128)
SMALL_WIDTH = PROPOSER_WIDTHS.layer1


def predictor(width: int) -> nn.Conv2d:
    """Gives each kind's logit, then the inverse sinh of the cells to an object's four sides."""
    conv = nn.Conv2d(width, len(KINDS) + 4, 1)
    nn.init.normal_(conv.weight, std=0.01)
    conv.get_parameter("bias").data.copy_(torch.tensor([-4.0] * len(KINDS) + [1.2] * 4))
    return conv


class Tower(nn.ModuleList):
    def __init__(self, width: int, *dilations: int) -> None:
        super().__init__(conv_bn(width, width, 3, dilation=d) for d in dilations)

    def forward(self, x: Tensor) -> Tensor:
        x = x.relu()
        for layer in self:
            x = functional.relu(x + layer(x))
        return x


def doubled(x: Tensor) -> Tensor:
    # Mixed precision would widen it to float32.
    with torch.autocast(x.device.type, enabled=False):
        return functional.interpolate(x, scale_factor=2)


class Detector(nn.Module):
    """Reads the backbone's stages, at stride 8."""

    def __init__(self, channels: tuple[int, ...], widths: Widths) -> None:
        super().__init__()
        self.lateral3 = conv_bn(channels[2], widths.detector_coarse, 1)
        self.context = Tower(widths.detector_coarse, 1, 2)
        self.descend = conv_bn(widths.detector_coarse, widths.detector, 1)
        self.lateral2 = conv_bn(channels[1], widths.detector, 1)
        self.lateral1 = conv_bn(channels[0], widths.detector, 2, stride=2)
        self.tower = Tower(widths.detector, 1, 2, 1, 1)
        self.predict = predictor(widths.detector)
        self.texture = nn.Conv2d(channels[1], min(widths.texture, channels[1]), 1)

    def forward(self, maps: Maps) -> Tensor:
        """The map that `predict` reads."""
        coarse = doubled(self.descend(self.context(self.lateral3(maps.layer3))))
        x: Tensor = self.tower(self.lateral1(maps.layer1) + self.lateral2(maps.layer2) + coarse)
        return x


class Proposer(nn.Module):
    """The pyramid's first level: a shallow network of its own over the image, at stride 4."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = Backbone(PROPOSER, PROPOSER_WIDTHS)
        fine, middle, coarse = self.stages.channels
        self.descend3, self.context = conv_bn(coarse, middle, 1), Tower(middle, 1)
        self.descend2, self.tower = conv_bn(middle, fine, 1), Tower(fine, 1, 1)
        self.predict = predictor(fine)

    def forward(self, image: Tensor) -> Tensor:
        """The map that `predict` reads."""
        maps = self.stages.stages(image)
        middle = self.context(maps.layer2 + doubled(self.descend3(maps.layer3)))
        x: Tensor = self.tower(maps.layer1 + doubled(self.descend2(middle)))
        return x


class SmallHead(nn.Module):
    """Reads the backbone and the detector at stride 4 and, if it is `fused`, the proposer too."""

    def __init__(self, layer1: int, detector: int, fused: bool) -> None:
        super().__init__()
        self.lateral1 = conv_bn(layer1, SMALL_WIDTH, 1)
        self.descend = conv_bn(detector, SMALL_WIDTH, 1)
        self.proposed = conv_bn(SMALL_WIDTH, SMALL_WIDTH, 1) if fused else None
        self.tower = Tower(SMALL_WIDTH, 1, 1)
        self.predict = predictor(SMALL_WIDTH)

    def forward(self, layer1: Tensor, detected: Tensor, proposed: Tensor | None) -> Tensor:
        x = self.lateral1(layer1) + doubled(self.descend(detected))
        if self.proposed is not None:
            x = x + self.proposed(proposed)
        predictions: Tensor = self.predict(self.tower(x))
        return predictions


class Detectors(nn.Module):
    """The detector, and each of the `forms` of head for small objects."""

    def __init__(self, channels: tuple[int, ...], widths: Widths, forms: tuple[str, ...]) -> None:
        super().__init__()
        self.forms = forms
        self.detector = Detector(channels, widths)
        self.proposer = Proposer() if {"proposer", "fused"} & set(forms) else None
        heads = (form for form in forms if form != "proposer")
        self.small = nn.ModuleDict(
            {form: SmallHead(channels[0], widths.detector, form == "fused") for form in heads}
        )

    def forward(self, maps: Maps, tiles: int) -> tuple[Tensor, dict[str, Tensor]]:
        """Predictions at stride 8 for all, and each form's at stride 4 for the last `tiles`."""
        detected, small, proposed = self.detector(maps), {}, None
        if self.proposer is not None:
            proposed = self.proposer(maps.image[-tiles:])
            small["proposer"] = self.proposer.predict(proposed)
        for form, head in self.small.items():
            small[form] = head(maps.layer1[-tiles:], detected[-tiles:], proposed)
        return self.detector.predict(detected), small

    def names(self, form: str | None) -> dict[str, str]:
        """The names in a model file of one form, with this module's own."""
        kept = ("detector.", f"small.{form}.", *(["proposer."] * (form in ("proposer", "fused"))))
        own = (name for name in self.state_dict() if name.startswith(kept))
        return {name.replace(f"small.{form}.", "small."): name for name in own}
