"""What the heads are trained to do."""

import torch
from torch import Tensor
from torch.nn import functional

from .data.batches import Batch
from .network.classifier import Classifier, correlate, distances, normalise
from .network.dense_head import STRIDE, DenseHead, cell_centres
from .network.model import Model

UNROLLED = 4
LABEL_SIGMA = 0.8
STRANGERS = 6
"""One box in this many is predicted from another object's template, as after a change of pose."""


def score_losses(classifier: Classifier, features: Tensor, boxes: Tensor) -> dict[str, Tensor]:
    """Learn a filter on a group's first view; score its other views and another group's."""
    groups, side = len(boxes), features.shape[2] + 1
    samples = normalise(features).unflatten(0, (groups, -1))
    start = classifier.filter_initializer(samples[:, 0], boxes[:, 0])
    samples = samples.permute(0, 1, 3, 4, 2)
    filters = classifier.filter_optimizer(start, samples[:, :1], boxes[:, :1], UNROLLED)
    tests = torch.cat([samples[:, 1:], samples[:, 1:2].roll(1, 0)], 1)
    scores = correlate(tests, filters).flatten(3)
    label = torch.exp(-distances(boxes[:, 1:], side).square() / (2 * LABEL_SIGMA**2)).flatten(2)
    label = functional.pad(label, (0, 0, 0, 1))[:, None]
    errors = torch.where(label >= 0.05, scores - label, scores.relu()).square().sum(3).mean((0, 2))
    found = label[:, 0, :-1].gather(2, scores[:, -1, :-1].argmax(2, keepdim=True)) > 0.3
    loss = 0.1 * errors[0] + 0.3 * errors[1:-1].mean() + 0.6 * errors[-1]
    return {"score loss": loss, "found": found.float().mean()}


def overlaps(corners: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes given as corners on axis 1."""
    (start, end), (true_start, true_end) = corners.chunk(2, 1), truth.chunk(2, 1)

    def area(sides: Tensor) -> Tensor:
        return sides[:, 0].clamp_min(0) * sides[:, 1].clamp_min(0)

    shared = area(end.minimum(true_end) - start.maximum(true_start))
    union = area(end - start) + area(true_end - true_start) - shared
    hull = area(end.maximum(true_end) - start.minimum(true_start))
    return shared / union, shared / union - 1 + union / hull


def dense_losses(head: DenseHead, fused: Tensor, boxes: Tensor) -> dict[str, Tensor]:
    """Predict each view's box from the template of the group's previous view."""
    views, flat = boxes.shape[1], boxes.flatten(0, 1)
    order = torch.arange(len(flat), device=flat.device)
    stranger = order % (STRANGERS + 1) == STRANGERS
    source = torch.where(stranger, order.roll(views), order.view(-1, views).roll(1, 1).flatten())
    embedding = head.embedding(fused)
    corners, logits = head(fused, embedding, head.template(embedding, flat)[source])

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
        "quality loss": (entropy * weight).sum((1, 2))[~stranger].mean(),
        "iou": iou.flatten(1).gather(1, best)[~stranger].mean(),
    }


def measure(model: Model, batch: Batch) -> dict[str, Tensor]:
    """The losses, whose names end in "loss", and figures to watch."""
    maps = batch.maps
    with torch.autocast(maps.image.device.type, enabled=maps.image.dtype != torch.float32):
        fused = model.pyramid(maps)
        features = model.classifier.feature_extractor(maps, fused)
        box = dense_losses(model.box_head, fused, batch.boxes)
    return box | score_losses(model.classifier, features.float(), batch.boxes)
