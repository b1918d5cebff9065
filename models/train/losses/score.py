"""What the classifier is trained to do, through its unrolled optimizer."""

import torch
from torch import Tensor
from torch.nn import functional

from ..data.batches import Truth
from ..network.classifier import Classifier, correlate, distances, normalise
from ..recipe import Recipe


def score_losses(
    classifier: Classifier, features: Tensor, truth: Truth, recipe: Recipe
) -> dict[str, Tensor]:
    """Learn a filter on a group's first views, and score its other views with every iterate."""
    objective, learned, boxes = recipe.objective, recipe.views.learned, truth.boxes
    samples = normalise(features).unflatten(0, boxes.shape[:2])
    steps = len(objective.iterates) - 1
    filters = classifier.learn(samples[:, :learned], boxes[:, :learned], steps)

    tests = samples[:, learned:].permute(0, 1, 3, 4, 2)
    count = tests.shape[1]
    squared = distances(boxes[:, learned:], features.shape[2] + 1).square().flatten(2)
    label = torch.exp(-squared / (2 * objective.sigma**2))[:, None]
    # A twin in other colours should still be noticed, but score less than the object itself.
    label = label * (1 - 0.4 * truth.repainted[:, None, learned:, None])
    if objective.absent:
        tests = torch.cat([tests, tests[:, :1].roll(1, 0)], 1)
        label = functional.pad(label, (0, 0, 0, 1))
    scores = correlate(tests, filters).flatten(3)
    errors = torch.where(label >= 0.05, scores - label, scores.relu()).square().sum(3).mean((0, 2))
    found = label[:, 0, :count].gather(2, scores[:, -1, :count].argmax(2, keepdim=True)) > 0.3
    loss = errors @ torch.tensor(objective.iterates).to(errors.device, non_blocking=True)
    return {"score loss": loss, "found": found.float().mean()}
