"""What PyTorch makes of two seeded patches: `outputs.py MODEL OUT`. parity.ts is the other half."""

import math
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn import functional
from train.files import read_model, widths_of
from train.network.classifier import correlate, distances, normalise
from train.network.dense_head import STRIDE, cell_centres
from train.network.detector import Detectors
from train.network.layers import precise_pool
from train.network.model import Model

STEPS = 3


def build(config, tensors):
    """The trainer's network, with widths taken from the tensors' shapes."""
    entropy = config["optimizer"]["kind"] == "prdimp"
    stand_in = {"optimizer": {"kind": "dimp", "binWidth": 1}} if entropy else {}
    model = Model(config | stand_in, widths_of(tensors))
    for name in model.load_state_dict(tensors, strict=False).missing_keys:
        assert name.endswith("tracked") or (entropy and ".filter_optimizer." in name), name
    return model.eval().requires_grad_(False)


def entropy_steps(module, config, filters, samples, boxes):
    """PrDiMP's optimizer, which the trainer lacks, with gradient and curvature left to autograd."""
    label = torch.exp(-(distances(boxes, samples.shape[2] + 1) ** 2) / (2 * config["sigma"] ** 2))
    label = label[0].flatten(1) / label[0].flatten(1).sum(1, keepdim=True)
    decay = max(float(module.filter_reg) ** 2, config["leastRegulariser"] ** 2)

    def loss(candidate):
        scores = correlate(samples, candidate)[0, 0].flatten(1)
        return functional.cross_entropy(scores, label) + decay * candidate.square().sum() / 2

    for _ in range(STEPS):
        gradient = torch.autograd.functional.jacobian(loss, filters)
        curvature = (torch.autograd.functional.vhp(loss, filters, gradient)[1] * gradient).sum()
        length = gradient.square().sum()
        step = length / (curvature + config["damping"] * length)
        filters = filters - math.exp(module.log_step_length) * step * gradient
    return filters


def dense_outputs(model, features, boxes):
    head, fine = model.box_head, features.fine
    embedding = head.embedding(fine)
    description = head.template(embedding[:1], boxes[:1])
    corners, logits = head(fine[1:], embedding[1:], description)
    centres = cell_centres(fine.shape[2], corners.device)
    return {
        "description": description,
        "signature": model.identity(features.appearance[:1], boxes[None, :1]),
        "reach": torch.cat([centres - corners[0, :2], corners[0, 2:] - centres]),
        "chances": logits.sigmoid(),
    }


def detector_outputs(model, tensors, maps, box):
    """Of one patch, which serves as a tile too."""
    forms = ["proposer"] * ("proposer.predict.weight" in tensors)
    if "small.predict.weight" in tensors:
        forms.append("fused" if "small.proposed.0.weight" in tensors else "plain")
    detectors = Detectors(model.feature_extractor.channels, widths_of(tensors), tuple(forms)).eval()
    names = detectors.names(forms[-1] if forms else None)
    own = {path: tensors[name] for name, path in names.items() if not name.endswith("tracked")}
    assert all(k.endswith("tracked") for k in detectors.load_state_dict(own, False).missing_keys)
    large, small = detectors(maps, 1)
    heads = {"proposer" if form == "proposer" else "small": small[form] for form in forms}
    outputs = dict(zip(("kinds", "sides"), large[0].split([3, 4]), strict=True))
    for head, predictions in (heads | {"detector": large}).items():
        outputs[f"{head}.kinds"], outputs[f"{head}.sides"] = predictions[0].split([3, 4])
    whitened = detectors.detector.texture(maps.layer2)
    middle = torch.cat(
        [box[:2] + box[2:] * torch.tensor([0.2, 0.05]), box[2:] * torch.tensor([0.6, 0.9])]
    )
    stripes = precise_pool(whitened, middle[None, None], 4, STRIDE)[0, 0].mean(2).T.flatten()
    return outputs | {"texture": functional.normalize(stripes, dim=0)}


def iou_outputs(net, features, boxes):
    fine, coarse = features.fine, features.coarse
    description = net.describe(fine[:1], coarse[:1], boxes[:1])
    candidates = (boxes[1] + 3 * torch.randn(1, 10, 4)).requires_grad_()
    quality = net(fine[1:], coarse[1:], description, candidates)
    (gradient,) = torch.autograd.grad(quality.sum(), candidates)
    return dict(description=description, candidates=candidates, quality=quality, gradient=gradient)


def write_outputs(config, tensors, path):
    model, side = build(config, tensors), config["tracker"].get("patchSize", 288)
    torch.manual_seed(1)
    # Noise at three scales, and the same again shifted as if by motion.
    scales = [torch.rand(1, 3, side // k, side // k) for k in (2, 8, 16)]
    first = 85 * sum(functional.interpolate(x, side, mode="bilinear") for x in scales)
    patches = torch.cat([first, first.roll((5, -9), (2, 3))])
    box = side * torch.tensor([0.39, 0.36, 0.21, 0.27])
    boxes = torch.stack([box, box + torch.tensor([-9, 5, 0, 0])])

    maps = model.feature_extractor(patches)
    features = model(maps)
    samples = normalise(features.raw)[None]
    start, *_, learned = model.classifier.learn(samples, boxes[None], STEPS).split(1, 1)
    samples = samples.permute(0, 1, 3, 4, 2)
    if config["optimizer"]["kind"] == "prdimp":
        optimizer = model.classifier.filter_optimizer
        learned = entropy_steps(optimizer, config["optimizer"], start, samples, boxes[None])
    outputs = {
        "patches": patches,
        "boxes": boxes,
        "described": boxes[0],
        "steps": torch.tensor([float(STEPS)]),
        "sample": samples[0, 1],
        "fine": features.fine[1],
        "start": start,
        "change": learned - start,
        "scores": correlate(samples[:, 1:], learned),
    }
    if config["box"] == "dense":
        outputs |= dense_outputs(model, features, boxes)
    else:
        outputs |= iou_outputs(model.bb_regressor, features, boxes)
    if "detector.predict.weight" in tensors:
        outputs |= detector_outputs(model, tensors, maps.part(0, 1), box)
    save_file({name: value.detach().clone().contiguous() for name, value in outputs.items()}, path)


if __name__ == "__main__":
    write_outputs(*read_model(Path(sys.argv[1])), sys.argv[2])
