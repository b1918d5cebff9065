"""Writes full-size checkpoints of random weights, and their outputs: `official.py FOLDER`."""

import json
import math
import sys
from collections import OrderedDict
from pathlib import Path
from types import ModuleType

import torch
from outputs import write_outputs

SHAPES = json.loads((Path(__file__).parents[1] / "vectors/state_dict_shapes.json").read_text())

DIMP = {"kind": "dimp", "binWidth": 0.1}
PRDIMP = {"kind": "prdimp", "sigma": 0.9, "damping": 0.05, "leastRegulariser": 0.05}
TABLES = {"num_dist_bins": 100, "bin_displacement": 0.1, "score_act": "relu"}
SOFTMAX = {"gauss_sigma": 0.9, "alpha_eps": 0.05, "optim_min_reg": 0.05, "normalize_label": True}
FROZEN = {"frozen_backbone_layers": ["conv1", "bn1", "layer1", "layer2"]}

KINDS = {
    # The shapes, the constructor and its arguments, the patch, and whether it is a zip file.
    "dimp18": ("dimp18", "dimpnet18", TABLES, 288, False),
    "dimp50": ("dimp50", "dimpnet50", TABLES, 288, False),
    "prdimp18": ("prdimp18", "klcedimpnet18", SOFTMAX, 288, True),
    "prdimp50": ("prdimp50", "klcedimpnet50", SOFTMAX, 352, False),
    "super_dimp": ("dimp50", "dimpnet50", TABLES | FROZEN, 352, True),
}


def constructor(name, keywords):
    """An object that pickles as the training code's does."""
    module = "ltr.admin.model_constructor"
    for package in ("ltr", "ltr.admin", module):
        sys.modules[package] = ModuleType(package)
    sys.modules[module].NetConstructor = type("NetConstructor", (), {"__module__": module})
    made = sys.modules[module].NetConstructor()
    vars(made).update(
        fun_name=name, fun_module="ltr.models.tracking.dimpnet", args=(), kwds=keywords
    )
    return made


def random_tensor(name, shape):
    if name.endswith("tracked"):
        return torch.tensor(130000)
    if name.endswith(("bias", "running_mean", "log_step_length")):
        return 0.1 * torch.randn(shape)
    if name.endswith("filter_reg"):
        return 0.05 + 0.1 * torch.rand(shape)
    if len(shape) == 1 or ".filter_optimizer." in name:
        return 0.5 + 0.5 * torch.rand(shape)
    return torch.randn(shape) / math.sqrt(math.prod(shape[1:]))


def write(kind, folder):
    shapes, function, keywords, side, zipped = KINDS[kind]
    torch.manual_seed(len(kind))
    net = OrderedDict((name, random_tensor(name, shape)) for name, shape in SHAPES[shapes].items())
    made = constructor(function, {"filter_size": 4} | keywords)
    checkpoint = {"epoch": 50, "net_type": "DiMPnet", "net": net, "constructor": made}
    torch.save(checkpoint, folder / f"{kind}.pth", _use_new_zipfile_serialization=zipped)
    small = function.endswith("18")
    config = {
        "backbone": {
            "block": "basic" if small else "bottleneck",
            "blocks": [2, 2, 2] if small else [3, 4, 6],
        },
        "fusion": "none",
        "classifier": "block" if small else "conv",
        "optimizer": PRDIMP if kind.startswith("pr") else DIMP,
        "box": "iou",
        "tracker": {"patchSize": side},
    }
    write_outputs(config, net, folder / f"{kind}.outputs")


if __name__ == "__main__":
    for kind in KINDS:
        write(kind, Path(sys.argv[1]))
