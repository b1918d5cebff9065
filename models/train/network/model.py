"""The whole network, with the tensor names of a model file."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..recipe import Widths
from .backbone import Backbone, Maps
from .classifier import Classifier, FeatureBlock, Projection
from .dense_head import DenseHead
from .identity import Identity
from .iou_net import IouNet
from .pyramid import LateralFusion, ResidualFusion

FUSIONS = {"none": None, "lateral": LateralFusion, "residual": ResidualFusion}
CHOICES = {
    "fusion": list(FUSIONS),
    "classifier": ["projection", "conv", "block"],
    "box": ["dense", "iou"],
}


class Features(NamedTuple):
    raw: Tensor
    """What the classifier reads, before it is normalised."""
    fine: Tensor
    coarse: Tensor
    """What the box head reads, at strides 8 and 16."""
    appearance: Tensor
    """What signatures are made from: `fine`, and the image pyramid's map, which keeps colour."""


class Model(nn.Module):
    def __init__(self, config: dict[str, Any], widths: Widths) -> None:
        super().__init__()
        for name, choices in CHOICES.items():
            if (given := config.get(name)) not in choices:
                raise ValueError(f"model.{name} is one of {', '.join(choices)}, not {given}")
        if config["optimizer"]["kind"] != "dimp":
            raise ValueError("model.optimizer.kind must be dimp: the trainer unrolls no other")
        self.config = config
        self.feature_extractor = Backbone(config["backbone"], widths)
        channels, fusion = self.feature_extractor.channels, FUSIONS[config["fusion"]]
        self.pyramid = fusion(channels, widths, config["imagePyramid"]) if fusion else None
        fine = widths.fine if fusion is LateralFusion else channels[1]
        features = (
            Projection(channels, fine, widths.classifier)
            if config["classifier"] == "projection"
            else FeatureBlock(channels[2], widths.classifier, config["classifier"] == "block")
        )
        self.classifier = Classifier(features, widths.classifier, config["optimizer"]["binWidth"])
        if config["box"] == "dense":
            self.box_head = DenseHead(fine)
            coloured = fusion is LateralFusion and config["imagePyramid"]
            self.identity = Identity(2 * fine if coloured else fine)
        else:
            self.bb_regressor = IouNet(fine, channels[2], widths.iou, widths.iou_hidden)

    def forward(self, maps: Maps) -> Features:
        if isinstance(self.pyramid, ResidualFusion):
            maps = self.pyramid(maps)
        fine, half = maps.layer2, None
        if isinstance(self.pyramid, LateralFusion):
            fine, half = self.pyramid(maps)
        appearance = fine if half is None else torch.cat([fine, half], 1)
        return Features(
            self.classifier.feature_extractor(maps, fine), fine, maps.layer3, appearance
        )
