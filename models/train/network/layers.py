"""Building blocks that the heads share."""

import torch
from torch import Tensor, nn


def conv_bn(
    inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    """A convolution that divides the map's side by exactly `stride`, then a batch norm."""
    padding = dilation * (size - 1) // 2
    conv = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


def unit_cells(maps: Tensor) -> Tensor:
    return maps * (maps.square().sum(1, keepdim=True) + 1e-4).rsqrt()


@torch.no_grad()
def whiten(conv: nn.Conv2d, maps: Tensor) -> None:
    """Make a 1x1 convolution give the maps' main components, each of mean 0 and variance 1."""
    rows = maps.float().permute(0, 2, 3, 1).flatten(0, 2)
    variances, axes = torch.linalg.eigh(torch.cov(rows.T))
    kept = conv.out_channels
    weight = (axes[:, -kept:] / (variances[-kept:].relu() + 1e-6).sqrt()).T
    conv.load_state_dict({"weight": weight[..., None, None], "bias": -weight @ rows.mean(0)})


def bin_weights(start: Tensor, length: Tensor, bins: int, cells: int) -> Tensor:
    """Each cell's share in the mean of the linear interpolant over each bin: [..., bins, cells]."""
    steps = torch.arange(bins + 1, device=start.device) / bins
    edges = start[..., None] + length[..., None] * steps
    offsets = (edges[..., None] - torch.arange(cells, device=start.device)).clamp(-1, 1)
    integral = offsets - offsets * offsets.abs() / 2
    return integral.diff(dim=-2) * (bins / length.clamp_min(1e-6))[..., None, None]


def precise_pool(maps: Tensor, boxes: Tensor, bins: int, stride: int) -> Tensor:
    """Pool maps [N, C, H, W] over boxes [N, K, 4] of x, y, w, h into [N, K, C, bins, bins]."""
    x, y, w, h = (boxes / stride).unbind(-1)
    rows = bin_weights(y, h, bins, maps.shape[2]).to(maps.dtype)
    columns = bin_weights(x, w, bins, maps.shape[3]).to(maps.dtype)
    by_row = torch.einsum("nkpi,ncij->nkpjc", rows, maps)
    return torch.einsum("nkqj,nkpjc->nkcpq", columns, by_row)
