"""How well two boxes agree, and boxes that agree less."""

import torch
from torch import Tensor


def overlaps(corners: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes given as corners on axis 1."""
    (start, end), (true_start, true_end) = corners.chunk(2, 1), truth.chunk(2, 1)

    def area(sides: Tensor) -> Tensor:
        return sides[:, 0].clamp_min(0) * sides[:, 1].clamp_min(0)

    shared = area(end.minimum(true_end) - start.maximum(true_start))
    union = area(end - start) + area(true_end - true_start) - shared
    hull = area(end.maximum(true_end) - start.minimum(true_start))
    return shared / union, shared / union - 1 + union / hull


def jittered(boxes: Tensor, deviation: float | Tensor) -> Tensor:
    """Boxes [N, 4] of x, y, w, h, drawn as loosely as a tracker draws them."""
    noise = torch.randn_like(boxes) * deviation
    size = boxes[:, 2:] * (1.3 * noise[:, 2:]).exp()
    centre = boxes[:, :2] + boxes[:, 2:] * (0.5 + 0.7 * noise[:, :2])
    return torch.cat([centre - size / 2, size], 1)
