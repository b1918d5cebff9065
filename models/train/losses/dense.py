"""What the dense box head is trained to do."""

import torch
from torch import Tensor
from torch.nn import functional

from ..network.dense_head import STRIDE, DenseHead, cell_centres
from .overlap import jittered, overlaps


def stale_templates(head: DenseHead, embedding: Tensor, boxes: Tensor, views: int) -> Tensor:
    """Templates as a tracker has them: often from a box that is off, or of an older appearance.

    On exact ones alone, the head learns to copy its template's errors and to doubt any change.
    """
    count, device = len(boxes), boxes.device
    deviation = 0.11 * (torch.rand(count, 1, device=device) < 0.6)
    templates = head.template(embedding, jittered(boxes, deviation))
    foreign = (torch.rand(count, 1, 1, device=device) - 0.5).relu()
    return templates + foreign * (templates.roll(views, 0).detach() - templates)


def dense_losses(head: DenseHead, fused: Tensor, boxes: Tensor) -> dict[str, Tensor]:
    """Predict each view's box from the template of the group's previous view."""
    views, flat = boxes.shape[1], boxes.flatten(0, 1)
    embedding = head.embedding(fused)
    templates = stale_templates(head, embedding, flat, views).unflatten(0, (-1, views))
    corners, logits = head(fused, embedding, templates.roll(1, 1).flatten(0, 1))

    start, size = flat[:, :, None, None].chunk(2, 1)
    truth = torch.cat([start, start + size], 1)
    offset = cell_centres(fused.shape[2], fused.device) - start - size / 2
    radius = (offset / (size / 2).clamp_min(1.5 * STRIDE)).square().sum(1)
    near = torch.exp(-2 * radius) * (radius < 1)
    near = near / near.sum((1, 2), keepdim=True)
    iou, generalised = overlaps(corners, truth)
    error = 1 - generalised + ((corners - truth).abs() / size.prod(1, keepdim=True).sqrt()).mean(1)
    # The core of the target should predict its box's IoU and the background 0; the rim is free.
    core, background = radius < 0.4, radius > 1
    entropy = functional.binary_cross_entropy_with_logits(
        logits, iou.detach() * core, reduction="none"
    )
    weight = core / core.sum((1, 2), keepdim=True) + background * logits.detach().sigmoid() / 8
    best = (logits - 100 * (radius >= 1)).flatten(1).argmax(1, keepdim=True)
    return {
        "box loss": 3 * (error * near).sum((1, 2)).mean(),
        "quality loss": (entropy * weight).sum((1, 2)).mean(),
        "iou": iou.flatten(1).gather(1, best).mean(),
    }
