"""What the dense box head is trained to do."""

import torch
from torch import Tensor
from torch.nn import functional

from ..network.dense_head import STRIDE, DenseHead, cell_centres
from .overlap import overlaps


def stale_templates(head: DenseHead, embedding: Tensor, boxes: Tensor, views: int) -> Tensor:
    """Templates as a tracker has them: often from a box that is off, or of looks since changed.

    On exact ones alone, the head learns to copy its template's errors and to doubt any change.
    """
    count, device = len(boxes), boxes.device
    noise = (
        torch.randn(count, 4, device=device) * 0.11 * (torch.rand(count, 1, device=device) < 0.6)
    )
    size = boxes[:, 2:] * (1.3 * noise[:, 2:]).exp()
    centre = boxes[:, :2] + boxes[:, 2:] * (0.5 + 0.7 * noise[:, :2])
    templates = head.template(embedding, torch.cat([centre - size / 2, size], 1))
    foreign = (torch.rand(count, 1, 1, device=device) - 0.5).relu()
    return templates + foreign * (templates.roll(views, 0).detach() - templates)


def dense_losses(head: DenseHead, fused: Tensor, boxes: Tensor) -> dict[str, Tensor]:
    """Predict each view's box from the template of the group's previous view.

    Each group's first view is also given the previous group's template. The head must still box
    the object, as after a change of pose, but say that it is another.
    """
    views, flat = boxes.shape[1], boxes.flatten(0, 1)
    order = torch.arange(len(flat), device=flat.device).view(-1, views)
    seen = torch.cat([order.flatten(), order[:, 0]])
    source = torch.cat([order.roll(1, 1).flatten(), order[:, -1].roll(1)])
    stranger = seen // views != source // views
    embedding = head.embedding(fused)
    # Strangers' templates are as stale as the others, or staleness would give the answer away.
    templates = stale_templates(head, embedding, flat, views)[source]
    corners, both = head(fused[seen], embedding[seen], templates)
    logits, match = both.unbind(1)
    flat = flat[seen]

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
    same = (~stranger).float()[:, None, None].expand_as(match)
    confusion = functional.binary_cross_entropy_with_logits(match, same, reduction="none")
    return {
        "box loss": 3 * (error * near).sum((1, 2)).mean(),
        "quality loss": (entropy * weight).sum((1, 2))[~stranger].mean(),
        "match loss": ((confusion * near).sum((1, 2)) * (0.5 + stranger)).mean(),
        "iou": iou.flatten(1).gather(1, best)[~stranger].mean(),
    }
