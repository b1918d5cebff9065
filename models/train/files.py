"""Reads and writes model files."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from .network.detector import Detectors
from .network.model import Model
from .recipe import Widths

FORMAT_VERSION = 2
BACKBONE = "feature_extractor."
DETECTORS = ("detector.", "proposer.", "small.")
LAYERS = {
    "stem": ["feature_extractor.conv1"],
    "layer1": ["feature_extractor.layer1.0.conv1"],
    "layer2": ["feature_extractor.layer2.0.conv1"],
    "layer3": ["feature_extractor.layer3.0.conv1"],
    "shallow": ["pyramid.shallow.stem.0"],
    "fine": ["pyramid.lateral2", "pyramid.lateral2.0"],
    "coarse": ["pyramid.lateral3.0"],
    "classifier": ["classifier.filter_initializer.filter_conv"],
    "iou": ["bb_regressor.conv3_1t.0"],
    "iou_hidden": ["bb_regressor.fc3_rt.linear"],
    "detector": ["detector.descend.0"],
    "detector_coarse": ["detector.lateral3.0"],
    "texture": ["detector.texture"],
}
"""The layers whose outputs have each of the widths."""


def read_header(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError(f"there is no model file {path}")
    try:
        with safe_open(path, "pt") as file:
            return dict(json.loads(file.metadata()["kestrel"]))
    except (SafetensorError, KeyError, TypeError) as error:
        advice = "convert a DiMP checkpoint with `kestrel model import`"
        raise ValueError(f"{path} is not a Kestrel model: {advice}") from error


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """A model file's configuration and tensors."""
    return read_header(path)["config"], {k: v.float() for k, v in load_file(path).items()}


def widths_of(tensors: dict[str, Tensor]) -> Widths:
    kernels = {
        width: tensors[f"{name}.weight"]
        for width, names in LAYERS.items()
        for name in names
        if f"{name}.weight" in tensors
    }
    side = {"stem_side": kernels["stem"].shape[2]} if "stem" in kernels else {}
    return Widths(**{width: len(kernel) for width, kernel in kernels.items()}, **side)


def forms_of(tensors: dict[str, Tensor]) -> tuple[str, ...] | None:
    """The form of a model's head for small objects, if it has one. None if it has no detector."""
    if "detector.predict.weight" not in tensors:
        return None
    if "small.predict.weight" in tensors:
        return ("fused" if "small.proposed.0.weight" in tensors else "plain",)
    return ("proposer",) if "proposer.predict.weight" in tensors else ()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file)
    partial.replace(path)


def named_source(model: Model) -> dict[str, str] | None:
    """The public file that the backbone is, unless training changes it."""
    trained = any(parameter.requires_grad for parameter in model.feature_extractor.parameters())
    return None if trained else model.config["backbone"].get("source")


def compact(value: Tensor, rounded: bool) -> Tensor:
    """A kernel goes into float16 if it may be `rounded`, or if that loses nothing."""
    fits = value.dim() > 1 and (rounded or torch.equal(value.half().to(value.dtype), value))
    return (value.half() if fits else value).detach().cpu().contiguous()


def write_model(
    model: Model,
    path: Path,
    detectors: Detectors | None = None,
    form: str | None = None,
    inherited: dict[str, Any] | None = None,
    half: bool = False,
) -> None:
    """A public backbone is named in the file, and any other is copied into it.

    With `half`, the kernels that are being trained are rounded to float16. No other weight is.
    """
    source, inherited = named_source(model), inherited or {}
    tensors = {
        name: value
        for name, value in model.state_dict(keep_vars=True).items()
        if not (source and name.startswith(BACKBONE))
    }
    earlier = inherited.get("tensors", {})
    if detectors:
        own = detectors.state_dict(keep_vars=True)
        tensors |= {name: own[path] for name, path in detectors.names(form).items()}
        earlier = {k: v for k, v in earlier.items() if k.startswith("proposer.") and not form}
    stored = {
        name: compact(value, half and value.requires_grad)
        for name, value in (earlier | tensors).items()
        if value.is_floating_point()
    }
    backbone = {k: v for k, v in model.config["backbone"].items() if source or k != "source"}
    config = model.config | {"backbone": backbone}
    header = {"format": FORMAT_VERSION, "config": config}
    for part, name in ((config, "likelihood"), (header, "ancestors")):
        if inherited.get(name):
            part[name] = inherited[name]
    with replacing(path) as file:
        file.write(save(stored, {"kestrel": json.dumps(header)}))
