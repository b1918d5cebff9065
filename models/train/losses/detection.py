"""What the detector is trained to do: to box each object, and to score a box by its IoU."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..network.dense_head import cell_centres
from ..recipe import KINDS
from .overlap import overlaps

SMALLEST = {8: 11, 4: 0}
"""The size in pixels from which each stride answers for an object."""
CORE = 0.5
"""Cells within this share of the way from an object's centre to its side predict it."""


class Goals(NamedTuple):
    """For each cell of each crop."""

    box: Tensor
    """The corners, on axis 1, of the object that it predicts."""
    share: Tensor
    """Its weight in that object's box; 0 for the background."""
    score: Tensor
    """For each kind, on axis 1, the score of a perfect box."""
    weight: Tensor
    """Of each of those scores."""


def corners_of(output: Tensor, stride: int) -> Tensor:
    """Each cell's predicted corners: [N, 4, cells]."""
    centres = cell_centres(output.shape[2], output.device, stride).flatten(1)
    reach = output[:, len(KINDS) :].flatten(2).clamp(-6, 6).sinh() * stride
    return torch.cat([centres - reach[:, :2], centres + reach[:, 2:]], 1)


def goals_of(objects: Tensor, labelled: Tensor, side: int, stride: int) -> Goals:
    boxes, kinds = objects[..., :4], objects[..., 4].long()
    half = (boxes[..., 2:] - boxes[..., :2]) / 2
    size = 2 * half.prod(2).sqrt()
    wanted = (kinds >= 0) & (size > SMALLEST[stride])

    # [N, objects, axis, cells on that axis], and then [N, objects, cells]
    steps = (torch.arange(side, device=objects.device) + 0.5) * stride
    offsets = (steps - (boxes[..., :2] + half)[..., None]).abs()
    squares = (offsets / (CORE * half).clamp_min(0.8 * stride)[..., None]).square()
    radius = (squares[:, :, 1, :, None] + squares[:, :, 0, None]).flatten(2)
    # A person or a vehicle wins a cell from what they ride or carry.
    handicap = torch.where(wanted, 0.3 * (kinds == 2), 1e4)
    owner = (radius + handicap[..., None]).argmin(1)
    nearest = radius.gather(1, owner[:, None])[:, 0]
    positive = (nearest < 1) & wanted.gather(1, owner)
    inside = offsets < (half + stride / 2)[..., None]
    inside = (inside & ((size > 0) & ~wanted)[..., None, None]).float()
    ignored = (inside[:, :, 1].mT @ inside[:, :, 0]).flatten(1) > 0

    # No object counts for over twice another, however many cells it has.
    central = torch.exp(-1.2 * nearest) * positive
    total = torch.zeros_like(size).scatter_add_(1, owner, central).gather(1, owner).clamp_min(1e-6)
    scale = total.sqrt().clamp_max(2) / total
    kind = kinds.gather(1, owner)[:, None] == torch.arange(len(KINDS), device=owner.device)[:, None]
    unsure = labelled[..., None] & ~ignored[:, None]
    return Goals(
        boxes.mT.gather(2, owner[:, None].expand(-1, 4, -1)),
        central * scale,
        kind * central.sqrt().mul(1.2).clamp_max(1)[:, None],
        torch.where(positive[:, None], scale.clamp_max(1)[:, None], unsure.float()),
    )


def level_losses(output: Tensor, goals: Goals, stride: int, name: str) -> dict[str, Tensor]:
    output = output.float()
    corners, logits = corners_of(output, stride), output[:, : len(KINDS)].flatten(2)
    # The background's boxes have no weight, but must be finite.
    truth = torch.where(
        goals.share[:, None] > 0,
        goals.box,
        goals.box + (torch.arange(4, device=output.device) > 1)[:, None],
    )
    iou, generalised = overlaps(corners, truth)
    size = (truth[:, 2:] - truth[:, :2]).prod(1).sqrt()
    error = 1 - generalised + (corners - truth).abs().mean(1) / size
    score = goals.score * iou.detach()[:, None]
    entropy = functional.binary_cross_entropy_with_logits(logits, score, reduction="none")
    focal = entropy * (logits.sigmoid() - score).square() * goals.weight
    total = goals.share.sum()
    return {
        f"{name} score loss": 2 * focal.sum() / (total + len(output)),
        f"{name} box loss": 1.5 * (error * goals.share).sum() / (total + len(output)),
        f"{name} iou": (iou * goals.share).sum() / total.clamp_min(1e-6),
    }


def detection_losses(
    large: Tensor, small: dict[str, Tensor], objects: Tensor, labelled: Tensor
) -> dict[str, Tensor]:
    side = large.shape[2]
    figures = level_losses(large, goals_of(objects, labelled, side, 8), 8, "detector")
    goals = None
    for form, output in small.items():
        goals = goals or goals_of(objects[-len(output) :], labelled[-len(output) :], 2 * side, 4)
        figures |= level_losses(output, goals, 4, form)
    return figures
