"""Runs the trainer in this process, and compares its models."""

import json

import torch
from train.data.sources import Data
from train.feed import Feed
from train.files import read_model
from train.loop import Trainer
from train.team import Team

ALONE = Team(0, 1, torch.device("cpu"))
WIDTHS = dict(stem=8, layer1=8, layer2=16, layer3=16, shallow=8, fine=16, coarse=16, classifier=16)
NARROW = f"widths={json.dumps(WIDTHS | dict(detector=8, detector_coarse=8, texture=8))}"


def train(recipe, data, out, start=None, teacher=None, workers=0):
    trainer = Trainer(recipe, ALONE, torch.float32, out, start, teacher)
    trainer.train(Feed(Data(data), recipe, ALONE, workers))
    return out / "model.safetensors"


def tensors(path):
    return read_model(path)[1]


def parts(names):
    return {name.split(".")[0] for name in names}


def changed(before, after):
    """The tensors of the model file `after` that are new or differ."""
    old = tensors(before)
    return {k for k, value in tensors(after).items() if k not in old or not value.equal(old[k])}
