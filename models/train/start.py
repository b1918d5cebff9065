"""The weights that a run starts from, and what its model keeps of an earlier one."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .feed import Feed
from .files import DETECTORS, forms_of, named_source, read_header, read_model, widths_of
from .losses import Measure
from .network.classifier import Projection
from .network.detector import Detectors
from .network.layers import whiten
from .network.model import Model
from .recipe import Widths
from .recipe_files import Network

WHITENING_PICTURES, WHITENING_BATCHES = 360, 20


def network_of(path: Path) -> Network:
    config, tensors = read_model(path)
    model = {name: value for name, value in config.items() if name != "likelihood"}
    return Network(model, asdict(widths_of(tensors)), forms_of(tensors))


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
    """Whether the model to start from has a detector. Heads of other forms start afresh."""
    if path is None:
        return False
    tensors = read_model(path)[1]
    if (forms := forms_of(tensors)) is None:
        return False
    names = detectors.names(next((form for form in forms if form in detectors.forms), "proposer"))
    load_fitting(detectors, {own: tensors[n] for n, own in names.items() if n in tensors}, path)
    return True


def load_teacher(path: Path) -> tuple[Model, Widths]:
    config, tensors = read_model(path)
    model = Model(config, widths := widths_of(tensors)).requires_grad_(False)
    load_start(model, path)
    return model, widths


def initialise(measure: Measure, feed: Feed, start: Path | None) -> None:
    """Load the detector, and fit the new layers that begin as a map's main components."""
    model, detectors, distillation = measure.model, measure.detectors, measure.distillation
    features = model.classifier.feature_extractor
    projection = features if isinstance(features, Projection) and not start else None
    new_detector = detectors and not load_detectors(detectors, start)
    if not (projection or new_detector or distillation):
        return
    first = feed.first(feed.data, WHITENING_PICTURES, WHITENING_BATCHES)
    pixels = torch.cat([examples.pixels for examples in first]).to(feed.team.device)
    if distillation:
        return distillation.whiten(pixels, measure.dtype)
    maps = (feed.frozen or model.feature_extractor.frozen(measure.dtype))(pixels)
    if projection:
        projection.whiten(maps)
    if detectors and new_detector:
        whiten(detectors.detector.texture, maps.layer2)
