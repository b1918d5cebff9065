"""The tracker's losses."""

import math

import pytest
import torch
from train.losses.identity import identity_losses
from train.losses.iou import NARROW, iou_of, kl_loss, mixture_proposals, rough_proposals


def test_the_kl_loss_is_least_at_the_label_and_equals_its_entropy():
    torch.manual_seed(1)
    _, offsets = mixture_proposals(torch.tensor([[10.0, 20, 30, 40]]), 40000)
    wide, right, narrow = (
        kl_loss(-offsets.square().sum(2) / (2 * (k * NARROW) ** 2), offsets) for k in (1.5, 1, 0.7)
    )
    assert right < min(wide, narrow)
    assert right == pytest.approx(2 * math.log(math.tau * math.e * NARROW**2), abs=0.05)


def test_rough_proposals_overlap_even_a_thin_target():
    torch.manual_seed(1)
    truth = torch.tensor([[100.0, 100, 60, 50], [100, 100, 200, 6]])
    iou = iou_of(rough_proposals(truth, 500), truth)
    assert 0.1 < iou.min() < 0.2 and iou.max() > 0.9


def test_signatures_must_tell_an_object_from_its_repainted_twin():
    boxes = 10 + 20 * torch.rand(2, 3, 4)
    repainted = torch.tensor([[False, False, True], [False, False, False]])

    def figures(objects):
        def head(_maps, tried):
            signatures = torch.eye(8)[objects][:, None].repeat(1, tried.shape[1], 1)
            signatures[:, -1] = torch.eye(8)[7]
            return signatures

        return identity_losses(head, None, boxes, repainted)

    right, fooled = figures([0, 0, 1, 2, 2, 2]), figures([0, 0, 0, 2, 2, 2])
    assert right["told apart"] == 1 and fooled["told apart"] == pytest.approx(0.75)
    assert right["identity loss"] < 0.02 < 0.1 < fooled["identity loss"]
