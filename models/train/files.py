"""Model files, and the weights that a run starts from."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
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


def save_checkpoint(state: dict[str, Any], path: Path) -> None:
    partial = path.with_name("partial.pt")
    with partial.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file)
    partial.replace(path)


def named_source(model: Model) -> dict[str, str] | None:
    """The public file that the backbone is, unless training changes it."""
    trained = any(parameter.requires_grad for parameter in model.feature_extractor.parameters())
    return None if trained else model.config["backbone"].get("source")


def inheritance(path: Path | None, same_backbone: bool, same_tracker: bool) -> dict[str, Any]:
    """What a new model keeps of an earlier one, beside the weights that it trains."""
    if path is None:
        return {}
    header, tensors = read_header(path), read_model(path)[1]
    kept = DETECTORS if same_backbone else "proposer."
    fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return {
        "tensors": {name: value for name, value in tensors.items() if name.startswith(kept)},
        "likelihood": header["config"].get("likelihood"),
        "ancestors": [*header.get("ancestors", []), fingerprint] if same_tracker else None,
    }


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
    partial = path.with_suffix(".partial")
    save_file(stored, partial, {"kestrel": json.dumps(header)})
    partial.replace(path)


def load_fitting(module: torch.nn.Module, tensors: dict[str, Tensor], path: Path) -> None:
    own = module.state_dict()
    for name, value in tensors.items():
        if name not in own or own[name].shape != value.shape:
            raise ValueError(f"{path} does not fit the recipe's network, at {name}")
    module.load_state_dict(tensors, strict=False)


def load_start(model: Model, path: Path | None) -> None:
    """Start from the recipe's public backbone, or from a model that may lack the pyramid."""
    config, tensors = read_model(path) if path else (model.config, {})
    if source := config["backbone"].get("source"):
        model.feature_extractor.fetch(source)
    if path is None:
        return
    if named_source(model) not in (None, source):
        raise ValueError(f"{path} has another backbone: add --set model.backbone.source=null")
    if config["optimizer"] != model.config["optimizer"]:
        raise ValueError(f"{path} has another optimizer than the recipe: {config['optimizer']}")
    load_fitting(model, {k: v for k, v in tensors.items() if not k.startswith(DETECTORS)}, path)


def load_detectors(detectors: Detectors, path: Path | None) -> bool:
    """Whether the model to start from has a detector."""
    tensors = read_model(path)[1] if path else {}
    names = detectors.names(next(iter(detectors.forms), None))
    found = {own: tensors[name] for name, own in names.items() if name in tensors}
    if path:
        load_fitting(detectors, found, path)
    return "detector.texture.weight" in found


def load_teacher(path: Path) -> tuple[Model, Widths]:
    config, tensors = read_model(path)
    model = Model(config, widths := widths_of(tensors)).requires_grad_(False)
    load_start(model, path)
    return model, widths
