"""DiMP's classifier: its features, its first filter and its steepest-descent optimizer."""

import math
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.resnet import BasicBlock

from .backbone import Maps
from .layers import conv_bn, precise_pool, unit_cells, whiten

STRIDE = 16
FILTER = 4


def normalise(features: Tensor) -> Tensor:
    """Scale each sample so that a window of the filter's size has, on average, unit length."""
    cells = features.shape[2] * features.shape[3]
    energy = features.square().sum((1, 2, 3), keepdim=True)
    return features * (cells / (energy + 1e-5)).sqrt() / FILTER


@cache
def shifts(side: int, device: torch.device) -> Tensor:
    """From each tap at each cell to the score that it adds to: [16 F², M²].

    On a GPU, one product with this is far quicker than folding and unfolding each sample.
    """
    impulses = torch.eye((side + 1) ** 2, device=device).view(-1, 1, side + 1, side + 1)
    return functional.unfold(impulses, FILTER, padding=1).flip(1).flatten(1).T.contiguous()


def correlate(samples: Tensor, filters: Tensor) -> Tensor:
    """Scores [G, K, N, M, M] of samples [G, N, F, F, C] under K filters each, [G, K, 16, C]."""
    groups, count, side = samples.shape[:3]
    taps = filters.flatten(1, 2) @ samples.flatten(1, 3).mT
    taps = taps.view(-1, FILTER**2, count, side**2).transpose(1, 2).flatten(2)
    return (taps @ shifts(side, taps.device)).view(groups, -1, count, side + 1, side + 1)


def adjoint(samples: Tensor, errors: Tensor) -> Tensor:
    """The transpose of `correlate` for one filter: errors [G, 1, N, M, M] to [G, 1, 16, C]."""
    taps = errors[:, 0].flatten(2) @ shifts(samples.shape[2], errors.device).T
    taps = taps.unflatten(2, (FILTER**2, -1)).transpose(1, 2).flatten(2)
    return torch.matmul(taps, samples.flatten(1, 3))[:, None]


def distances(boxes: Tensor, side: int) -> Tensor:
    """Cells from each score cell to the centre of each box: [..., 4] to [..., side, side]."""
    x, y = ((boxes[..., :2] + boxes[..., 2:] / 2) / STRIDE).unbind(-1)
    cells = torch.arange(side, device=boxes.device)
    rows, columns = cells - y[..., None], cells - x[..., None]
    return torch.hypot(rows[..., :, None], columns[..., None, :])


class Projection(nn.Module):
    """Classifier features from `layer3`, `layer2` and the fused map, of unit length in each cell.

    So a score depends on what lies under the filter, and not on the clutter elsewhere in the patch.
    """

    def __init__(self, channels: tuple[int, ...], fused: int, width: int) -> None:
        super().__init__()
        self.layer3 = nn.Conv2d(channels[2], width, 1)
        self.layer2 = nn.Conv2d(channels[1], width, 1, bias=False)
        self.fused = nn.Conv2d(fused, width, 2, stride=2, bias=False)
        self.hidden = conv_bn(channels[2], width, 1)
        self.mix = nn.Conv2d(width, width, 3, padding=1, bias=False)
        nn.init.zeros_(self.fused.weight)
        nn.init.zeros_(self.mix.weight)

    def forward(self, maps: Maps, fused: Tensor) -> Tensor:
        layer2 = functional.avg_pool2d(maps.layer2, 2)
        linear = self.layer3(maps.layer3) + self.layer2(layer2) + self.fused(fused)
        return unit_cells((linear + self.mix(self.hidden(maps.layer3).relu())).float())

    @torch.no_grad()
    def whiten(self, maps: Maps) -> None:
        """Start from a whitening PCA, since a large shared mean slows steepest descent."""
        joined = torch.cat([maps.layer3, functional.avg_pool2d(maps.layer2, 2)], 1)
        both = nn.Conv2d(joined.shape[1], self.layer3.out_channels, 1)
        whiten(both, joined)
        deep, fine = both.weight.tensor_split([self.layer3.in_channels], 1)
        self.layer3.load_state_dict({"weight": deep, "bias": both.bias})
        self.layer2.weight.copy_(fine)


class FeatureBlock(nn.Module):
    """DiMP's classifier features: a convolution of `layer3`, in DiMP-18 after a residual block."""

    def __init__(self, channels: int, width: int, residual: bool) -> None:
        super().__init__()
        conv = nn.Conv2d(channels, width, 3, padding=1, bias=False)
        for index, layer in enumerate(
            [BasicBlock(channels, channels), conv] if residual else [conv]
        ):
            self.add_module(str(index), layer)

    def forward(self, maps: Maps, _fused: Tensor) -> Tensor:
        x = maps.layer3
        for layer in self.children():
            x = layer(x)
        return x


class Initializer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.filter_conv = nn.Conv2d(width, width, 3, padding=1)
        nn.init.dirac_(self.filter_conv.weight)
        nn.init.zeros_(self.filter_conv.get_parameter("bias"))

    def forward(self, samples: Tensor, boxes: Tensor) -> Tensor:
        """Each sample's share of the first filter, [N, 1, 16, C]. The filter is their mean."""
        pooled = precise_pool(self.filter_conv(samples), boxes[:, None], FILTER, STRIDE)
        return pooled.flatten(3).mT


def table(values: Tensor) -> nn.Conv2d:
    """A table by distance, stored as DiMP's checkpoints store it."""
    layer = nn.Conv2d(len(values), 1, 1, bias=False)
    layer.weight.data.copy_(values.view(1, -1, 1, 1))
    return layer


class DimpOptimizer(nn.Module):
    def __init__(self, bin_width: float) -> None:
        super().__init__()
        self.bin_width = bin_width
        radius = torch.arange(100) * bin_width
        label = torch.exp(-radius.square() / (2 * 0.9**2))
        self.label_map_predictor = table(label - label[-1])
        self.target_mask_predictor = nn.Sequential(table(3 * torch.tanh(2 - radius)))
        self.spatial_weight_predictor = table(torch.ones(100))
        self.log_step_length = nn.Parameter(torch.tensor([math.log(0.9)]))
        self.filter_reg = nn.Parameter(torch.tensor([0.1]))

    def read(self, layer: nn.Module, distance: Tensor) -> Tensor:
        values = layer.get_parameter("weight").flatten()
        index = (distance / self.bin_width).clamp_max(len(values) - 1)
        below = index.long().clamp_max(len(values) - 2)
        return torch.lerp(values[below], values[below + 1], index - below)

    def forward(self, start: Tensor, samples: Tensor, boxes: Tensor, steps: int) -> Tensor:
        """The iterates [G, steps + 1, 16, C], from `start`, on samples [G, N, F, F, C]."""
        distance = distances(boxes, samples.shape[2] + 1)[:, None]
        label = self.read(self.label_map_predictor, distance)
        mask = self.read(self.target_mask_predictor[0], distance).sigmoid()
        weight = self.read(self.spatial_weight_predictor, distance).square() / samples.shape[1]
        decay = self.filter_reg.square().clamp_min(1e-6)
        iterates, scores = [start], correlate(samples, start)
        for _ in range(steps):
            slope = (1 + mask + (1 - mask) * scores.detach().sign()) / 2
            errors = weight * slope * (slope * scores - label)
            gradient = adjoint(samples, errors) + decay * iterates[-1]
            response = correlate(samples, gradient)
            length = gradient.square().sum((1, 2, 3))
            curvature = (weight * (slope * response).square()).sum((1, 2, 3, 4)) + decay * length
            step = self.log_step_length.exp() * length / curvature.clamp_min(1e-8)
            iterates.append(iterates[-1] - step.view(-1, 1, 1, 1) * gradient)
            scores = scores - step.view(-1, 1, 1, 1, 1) * response
        return torch.cat(iterates, 1)


class Classifier(nn.Module):
    def __init__(self, features: Projection | FeatureBlock, width: int, bin_width: float) -> None:
        super().__init__()
        self.feature_extractor = features
        self.filter_initializer = Initializer(width)
        self.filter_optimizer = DimpOptimizer(bin_width)
        if isinstance(features, FeatureBlock):
            for layer in (*features.modules(), self.filter_initializer.filter_conv):
                if isinstance(layer, nn.Conv2d):
                    nn.init.kaiming_normal_(layer.weight, mode="fan_out")

    def learn(self, samples: Tensor, boxes: Tensor, steps: int) -> Tensor:
        """The first filter and each step from it, for normalised samples [G, N, C, F, F]."""
        shares = self.filter_initializer(samples.flatten(0, 1), boxes.flatten(0, 1))
        start = shares.unflatten(0, boxes.shape[:2]).mean(1)
        filters: Tensor = self.filter_optimizer(start, samples.permute(0, 1, 3, 4, 2), boxes, steps)
        return filters
