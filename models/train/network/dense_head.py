"""A box head that predicts, at every cell, the target's box and how well that box fits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import conv_bn, precise_pool, unit_cells

STRIDE = 8
BINS = 5
REACH = 32
"""Pixels for each unit of a predicted distance."""


def cell_centres(side: int, device: torch.device, stride: int = STRIDE) -> Tensor:
    """x and y of each cell's centre: [2, side, side]."""
    steps = (torch.arange(side, device=device) + 0.5) * stride
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))


class DenseHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = nn.Conv2d(width, width, 1)
        self.gate = nn.Linear(width, width)
        self.join = conv_bn(width + BINS * BINS, width, 1)
        self.tower = nn.ModuleList(conv_bn(width, width, 3, dilation=d) for d in (1, 2, 4, 1))
        self.predict = nn.Conv2d(width, 5, 3, padding=1)
        nn.init.normal_(self.predict.weight, std=0.003)
        self.predict.get_parameter("bias").data.copy_(torch.tensor([0.8] * 4 + [-3]))

    def embedding(self, fused: Tensor) -> Tensor:
        return unit_cells(self.embed(fused))

    def template(self, embedding: Tensor, boxes: Tensor) -> Tensor:
        """The target's parts: [N, BINS², C]."""
        return precise_pool(embedding, boxes[:, None], BINS, STRIDE)[:, 0].flatten(2).mT

    def forward(self, fused: Tensor, embedding: Tensor, template: Tensor) -> tuple[Tensor, Tensor]:
        """Corners (left, top, right, bottom) [N, 4, H, W], and the logit of their IoU [N, H, W]."""
        likeness = (embedding.flatten(2).mT @ template.mT).mT.unflatten(2, fused.shape[2:])
        gate = self.gate(template.mean(1) * 8).sigmoid()[:, :, None, None]
        x = self.join(torch.cat([fused * gate, (likeness * 4).to(fused.dtype)], 1)).relu()
        for layer in self.tower:
            x = functional.relu(x + layer(x))
        output = self.predict(x).float()
        centres, reach = cell_centres(fused.shape[2], fused.device), output[:, :4] * REACH
        return torch.cat([centres - reach[:, :2], centres + reach[:, 2:]], 1), output[:, 4]
