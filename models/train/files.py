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

from .network.model import Model

FORMAT_VERSION = 2
BACKBONE = "feature_extractor."


def read_header(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            return dict(json.loads(file.metadata()["kestrel"]))
    except (SafetensorError, KeyError, TypeError) as error:
        advice = "convert a DiMP checkpoint with `kestrel model import`"
        raise ValueError(f"{path} is not a Kestrel model: {advice}") from error


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """A model file's configuration and tensors, less any detector's."""
    config, tensors = read_header(path)["config"], load_file(path)
    return config, {k: v for k, v in tensors.items() if not k.startswith("detector.")}


def write_file(tensors: dict[str, Tensor], header: dict[str, Any], path: Path) -> None:
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {"kestrel": json.dumps(header)})
    partial.replace(path)


def extend_model(start: Path, detector: dict[str, Tensor], path: Path) -> None:
    """Write `start` with a detector. Its snapshots stay valid, and its INT8 scales do not."""
    header = {k: v for k, v in read_header(start).items() if k != "ranges"}
    fingerprint = hashlib.sha256(start.read_bytes()).hexdigest()[:16]
    header["format"] = FORMAT_VERSION
    header["ancestors"] = [*header.get("ancestors", []), fingerprint]
    write_file(read_model(start)[1] | detector, header, path)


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


def write_model(model: Model, path: Path) -> None:
    """A public backbone is named in the file, and any other is copied into it."""
    source = named_source(model)
    tensors = {
        name: value.detach().cpu().contiguous()
        for name, value in model.state_dict().items()
        if value.is_floating_point() and not (source and name.startswith(BACKBONE))
    }
    backbone = {k: v for k, v in model.config["backbone"].items() if source or k != "source"}
    header = {"format": FORMAT_VERSION, "config": model.config | {"backbone": backbone}}
    write_file(tensors, header, path)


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
    own = model.state_dict()
    for name, value in tensors.items():
        if name not in own or own[name].shape != value.shape:
            raise ValueError(f"{path} does not fit the recipe's network, at {name}")
    model.load_state_dict(tensors, strict=False)
