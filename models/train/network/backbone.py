"""A ResNet of any width, cut after `layer3`."""

import copy
import hashlib
from typing import Any, NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torchvision.models.resnet import BasicBlock, Bottleneck

from ..recipe import Widths
from .layers import conv_bn


class Maps(NamedTuple):
    """The normalised patch and the backbone's stages, at strides 1, 4, 8 and 16."""

    image: Tensor
    layer1: Tensor
    layer2: Tensor
    layer3: Tensor

    def part(self, start: int, end: int | None = None) -> "Maps":
        return Maps(*(maps[start:end] for maps in self))


def normalised(pixels: Tensor) -> Tensor:
    moments = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
    mean, deviation = moments.to(pixels.device, non_blocking=True)
    return (pixels / 255).sub(mean).div(deviation)


def stage(block: Any, inputs: int, width: int, count: int, stride: int) -> nn.Sequential:
    outputs = width * block.expansion
    shortcut = conv_bn(inputs, outputs, 1, stride) if (inputs, 1) != (outputs, stride) else None
    rest = (block(outputs, width) for _ in range(count - 1))
    return nn.Sequential(block(inputs, width, stride, shortcut), *rest)


class Backbone(nn.Module):
    def __init__(self, config: dict[str, Any], widths: Widths) -> None:
        super().__init__()
        block, counts = (
            Bottleneck if config["block"] == "bottleneck" else BasicBlock,
            config["blocks"],
        )
        self.channels = tuple(
            block.expansion * w for w in (widths.layer1, widths.layer2, widths.layer3)
        )
        self.conv1, self.bn1 = conv_bn(3, widths.stem, widths.stem_side, stride=2)
        self.layer1 = stage(block, widths.stem, widths.layer1, counts[0], 1)
        self.layer2 = stage(block, self.channels[0], widths.layer2, counts[1], 2)
        self.layer3 = stage(block, self.channels[1], widths.layer3, counts[2], 2)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, mode="fan_out")

    def forward(self, pixels: Tensor) -> Maps:
        """`pixels` is RGB from 0 to 255."""
        return self.stages(normalised(pixels).to(self.conv1.get_parameter("weight").dtype))

    def stages(self, image: Tensor) -> Maps:
        stem = nn.functional.max_pool2d(self.bn1(self.conv1(image)).relu_(), 3, 2, 1)
        layer1 = self.layer1(stem)
        layer2 = self.layer2(layer1)
        return Maps(image, layer1, layer2, self.layer3(layer2))

    def fetch(self, source: dict[str, str]) -> None:
        """Load public weights from the hub, or from the mirror in `HF_ENDPOINT`."""
        path = hf_hub_download(source["repository"], source["file"], revision=source["revision"])
        with open(path, "rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != source["sha256"]:
                raise ValueError(f"{path} does not have the recipe's checksum")
        public = load_file(path)
        self.load_state_dict(
            {
                name: value if name.endswith("tracked") else public[source["prefix"] + name]
                for name, value in self.state_dict().items()
            }
        )

    def frozen(self, dtype: torch.dtype) -> "Backbone":
        """A faster copy that cannot be trained: batch norms folded, channels last."""
        result = copy.deepcopy(self).eval()
        for module in list(result.modules()):
            for conv, norm in (("conv1", "bn1"), ("conv2", "bn2"), ("conv3", "bn3"), ("0", "1")):
                if isinstance(getattr(module, norm, None), nn.BatchNorm2d):
                    fused = fuse_conv_bn_eval(getattr(module, conv), getattr(module, norm))
                    setattr(module, conv, fused)
                    setattr(module, norm, nn.Identity())
        result.requires_grad_(False).to(dtype)
        return result.to(memory_format=torch.channels_last)
