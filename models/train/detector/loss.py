"""What the detector is trained to do: to box each object, and to score a box by its IoU."""

import torch
from torch import Tensor
from torch.nn import functional

from ..losses.overlap import overlaps
from ..network.detector import KIND_COUNT
from .cache import Labels

SIZES = {8: (11, 1e4), 4: (0, 26)}
"""The sizes in pixels that each stride answers for. It ignores other objects."""
CORE = 0.5
"""Cells within this share of the way from an object's centre to its side predict it."""


def corners_of(output: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """Each cell's centre [cells, 2] and predicted corners [N, cells, 4]."""
    steps = (torch.arange(output.shape[2], device=output.device) + 0.5) * stride
    centres = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2).flatten(0, 1)
    reach = output[:, KIND_COUNT:].flatten(2).mT.clamp(-6, 6).sinh() * stride
    return centres, torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], 2)


def level_losses(output: Tensor, labels: Labels, stride: int) -> dict[str, Tensor]:
    used = max(int((labels.objects[..., 2] > 0).sum(1).max()), 1)
    boxes, kinds = labels.objects[:, :used, :4], labels.objects[:, :used, 4].long()
    centres, corners = corners_of(output, stride)
    logits = output[:, :KIND_COUNT].flatten(2).mT
    extent = boxes[..., 2:] - boxes[..., :2]
    size = extent.prod(2).sqrt()
    wanted = (kinds >= 0) & (size > SIZES[stride][0]) & (size < SIZES[stride][1])

    # [N, cells, objects]
    dx, dy = (
        (centres[:, axis, None] - (boxes[..., axis] + extent[..., axis] / 2)[:, None]).abs()
        for axis in (0, 1)
    )
    half = extent[:, None] / 2
    reach = (CORE * half).clamp_min(0.8 * stride)
    radius = (dx / reach[..., 0]).square() + (dy / reach[..., 1]).square()
    nearest, owner = radius.masked_fill(~wanted[:, None], 1e4).min(2)
    margin = stride / 2 * (size > 0)[:, None]
    inside = (dx < half[..., 0] + margin) & (dy < half[..., 1] + margin)
    ignored = (inside & ~wanted[:, None] & (kinds < 0)[:, None]).any(2)
    ignored |= ((radius < 1) & ~wanted[:, None] & (size > 0)[:, None]).any(2)

    image, cell = (nearest < 1).nonzero(as_tuple=True)
    index = owner[image, cell]
    truth, predicted = boxes[image, index], corners[image, cell]
    iou, generalised = overlaps(predicted, truth)
    # Every object counts about the same, however many cells it has.
    central = torch.exp(-1.2 * nearest[image, cell])
    totals = torch.zeros_like(size).index_put_((image, index), central, accumulate=True)
    share = central / totals[image, index].sqrt()
    error = 1 - generalised + (predicted - truth).abs().mean(1) / size[image, index]

    goal = torch.zeros_like(logits)
    goal[image, cell, kinds[image, index]] = iou.detach() * central.sqrt().mul(1.2).clamp_max(1)
    weight = (labels.labelled[:, None] & ~ignored[..., None]).float()
    weight[image, cell] = totals[image, index, None].rsqrt().clamp_max(1)
    entropy = functional.binary_cross_entropy_with_logits(logits, goal, reduction="none")
    focal = entropy * (logits.sigmoid() - goal).square() * weight
    count = share.sum() + len(output)
    return {
        f"score {stride} loss": 2 * focal.sum() / count,
        f"box {stride} loss": 1.5 * (error * share).sum() / count,
        f"iou {stride}": (iou * share).sum() / share.sum().clamp_min(1e-6),
    }


def detector_losses(outputs: tuple[Tensor, Tensor], labels: Labels) -> dict[str, Tensor]:
    large, small = outputs
    tiles = Labels(*(part[-len(small) :] for part in labels))
    figures = level_losses(small, tiles, 4)
    halved = {name: value / 2 if "loss" in name else value for name, value in figures.items()}
    return level_losses(large, labels, 8) | halved
