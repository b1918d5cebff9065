"""What the IoU-Net is trained to do: rate boxes that are proposed around the true one."""

import math

import torch
from torch import Tensor

from ..network.iou_net import IouNet
from ..network.model import Features
from ..recipe import Recipe
from .overlap import overlaps

NARROW, WIDE = 0.05, 0.5
"""Deviations of the KL loss's proposals. The narrow one is also the label's."""
ROUGHNESS = (0.01, 0.05, 0.1, 0.2, 0.3)
"""Deviations of the squared loss's proposals, in target sizes."""
TRIES = 100


def iou_of(proposals: Tensor, truth: Tensor) -> Tensor:
    """Boxes [N, K, 4] against [N, 4], all as x, y, w, h."""

    def corners(boxes: Tensor) -> Tensor:
        return torch.cat([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], -1).mT

    return overlaps(corners(proposals), corners(truth[:, None]))[0]


def density(offsets: Tensor, deviation: float) -> Tensor:
    """Of a normal in the four coordinates of a box."""
    return (
        torch.exp(-offsets.square().sum(-1) / (2 * deviation**2)) / (math.tau * deviation**2) ** 2
    )


def mixture_proposals(truth: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Boxes, and their offsets as centre over true size and log size. Every other one is wide."""
    deviations = truth.new_tensor([NARROW, WIDE]).repeat(count)[:count, None]
    offsets = torch.randn(len(truth), count, 4, device=truth.device) * deviations
    start, size = truth[:, None].chunk(2, 2)
    sides = size * offsets[..., 2:].exp()
    return torch.cat([start + size * (0.5 + offsets[..., :2]) - sides / 2, sides], 2), offsets


def kl_loss(quality: Tensor, offsets: Tensor) -> Tensor:
    """From the label's density to the one whose logarithm is `quality`, by importance sampling."""
    label = density(offsets, NARROW)
    proposed = (label + density(offsets, WIDE)) / 2
    partition = (quality - proposed.log()).logsumexp(1) - math.log(quality.shape[1])
    return (partition - (quality * label / proposed).mean(1)).mean()


def rough_proposals(truth: Tensor, count: int) -> Tensor:
    """Whole-pixel boxes, each the first of ever closer tries that has an IoU above 0.1."""
    device, shape = truth.device, (len(truth), count)
    start, size = truth[:, None, None].chunk(2, 3)
    roughness = truth.new_tensor(ROUGHNESS)[torch.randint(len(ROUGHNESS), shape, device=device)]
    deviations = roughness[..., None] * 0.9 ** torch.arange(TRIES, device=device)
    noise = torch.randn(*shape, TRIES, 4, device=device) * deviations[..., None]
    noise = noise * size.prod(3, keepdim=True).sqrt()
    sides = (size + noise[..., 2:]).clamp_min(1)
    tries = torch.cat([start + size / 2 + noise[..., :2] - sides / 2, sides], 3).round()
    close = iou_of(tries.flatten(1, 2), truth).view(*shape, TRIES) > 0.1
    return tries.take_along_dim(close.int().argmax(2)[..., None, None], 2)[:, :, 0]


def iou_losses(net: IouNet, features: Features, boxes: Tensor, recipe: Recipe) -> dict[str, Tensor]:
    objective, flat = recipe.objective, boxes.flatten(0, 1)
    order = torch.arange(len(flat), device=flat.device).view(boxes.shape[:2])
    if objective.every_view:
        references, tests = order.flatten(), order.roll(-1, 1).flatten()
    else:
        references, tests = order[:, 0], order[:, recipe.views.learned :].flatten()
    fine, coarse = features.fine, features.coarse
    description = net.describe(fine[references], coarse[references], flat[references])
    description = description.repeat_interleave(len(tests) // len(references), 0)

    truth = flat[tests]
    if objective.iou_loss == "kl":
        proposals, offsets = mixture_proposals(truth, objective.proposals)
    else:
        proposals, offsets = rough_proposals(truth, objective.proposals), None
    quality, iou = net(fine[tests], coarse[tests], description, proposals), iou_of(proposals, truth)
    loss = (
        (quality - (2 * iou - 1)).square().mean() if offsets is None else kl_loss(quality, offsets)
    )
    best = iou.gather(1, quality.argmax(1, keepdim=True))
    return {"box loss": objective.iou_weight * loss, "best proposal": best.mean()}
