"""The whole network, with the tensor names of a model file."""

import json
from pathlib import Path

from safetensors.torch import save_file
from torch import nn

from ..recipe import Recipe
from .backbone import Backbone
from .classifier import Classifier, Projection
from .dense_head import DenseHead
from .pyramid import LateralFusion

FORMAT_VERSION = 1


class Model(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.config, widths = recipe.model, recipe.widths
        self.feature_extractor = Backbone(self.config["backbone"])
        channels = self.feature_extractor.channels
        self.pyramid = LateralFusion(channels, widths, self.config["imagePyramid"])
        projection = Projection(channels, widths.fine, widths.classifier)
        bin_width = self.config["optimizer"]["binWidth"]
        self.classifier = Classifier(projection, widths.classifier, bin_width)
        self.box_head = DenseHead(widths.fine)

    def export(self, path: Path) -> None:
        """Write a model file. The public backbone is named in it, not copied into it."""
        tensors = {
            name: value.detach().cpu().contiguous()
            for name, value in self.state_dict().items()
            if value.is_floating_point() and not name.startswith("feature_extractor.")
        }
        header = json.dumps({"format": FORMAT_VERSION, "config": self.config})
        partial = path.with_suffix(".partial")
        save_file(tensors, partial, {"kestrel": header})
        partial.replace(path)
