"""What the network is trained to do."""

import torch
from torch import Tensor, nn

from ..data.batches import Batch, Examples
from ..network.model import Model
from ..recipe import Recipe
from .dense import dense_losses
from .identity import identity_losses
from .iou import iou_losses
from .score import score_losses


class Measure(nn.Module):
    """A model's losses, whose names end in "loss", and figures to watch."""

    def __init__(self, model: Model, recipe: Recipe, dtype: torch.dtype) -> None:
        super().__init__()
        self.model, self.recipe, self.dtype = model, recipe, dtype

    def forward(self, batch: Batch | Examples) -> dict[str, Tensor]:
        model, recipe, boxes = self.model, self.recipe, batch.boxes
        with torch.autocast(boxes.device.type, self.dtype, enabled=self.dtype != torch.float32):
            maps = batch.maps if isinstance(batch, Batch) else model.feature_extractor(batch.pixels)
            features = model(maps)
            if model.config["box"] == "dense":
                box = dense_losses(model.box_head, features.fine, boxes)
            else:
                box = iou_losses(model.bb_regressor, features, boxes, recipe)
        if model.config["box"] == "dense":
            box |= identity_losses(model.identity, features.looks.float(), boxes, batch.repainted)
        # Steepest descent divides sums of squares, so it stays in float32.
        return box | score_losses(model.classifier, features.raw.float(), batch, recipe)
