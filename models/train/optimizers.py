"""AdamW, and Muon for the convolutions whose scale a batch norm takes away."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from .recipe import Schedule


def normed_kernels(net: nn.Module) -> set[Tensor]:
    kernels = set()
    for module in net.modules():
        layers = list(module.children())
        for conv, norm in pairwise(layers):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                kernels.add(conv.weight)
    return kernels


def as_matrix(kernel: Tensor) -> Tensor:
    """A view of a kernel that is stored channels last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


class Optimizers:
    def __init__(self, net: nn.Module, schedule: Schedule, scaler: torch.GradScaler) -> None:
        self.net, self.clip, self.scaler = net, schedule.clip or math.inf, scaler
        kernels = normed_kernels(net) if schedule.muon else set()
        self.matrices: dict[Tensor, Tensor] = {}
        plain, normed = defaultdict(list), defaultdict(list)
        for path, parameter in net.named_parameters():
            name = path.partition(".")[2]
            share, decay = schedule.share_of(name), schedule.weight_decay
            if parameter.requires_grad and parameter in kernels:
                self.matrices[parameter] = as_matrix(parameter.detach())
                normed[share * schedule.muon, decay].append(self.matrices[parameter])
            elif parameter.requires_grad:
                decays = parameter.dim() > 1 and not name.startswith("classifier.")
                plain[share, decay * decays].append(parameter)

        def groups(all: dict[tuple[float, float], list[Any]]) -> list[dict[str, Any]]:
            return [{"params": p, "share": s, "weight_decay": d} for (s, d), p in all.items()]

        self.all: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups(plain), fused=True)]
        if normed:
            self.all.append(torch.optim.Muon(groups(normed), adjust_lr_fn="match_rms_adamw"))

    def step(self, loss: Tensor, rate: float) -> None:
        scaler = self.scaler
        self.net.zero_grad()
        torch.autograd.backward(scaler.scale(loss))
        for kernel, matrix in self.matrices.items():
            assert kernel.grad is not None
            matrix.grad = as_matrix(kernel.grad)
        for optimizer in self.all:
            scaler.unscale_(optimizer)
            for group in optimizer.param_groups:
                group["lr"] = rate * group["share"]
        norm = nn.utils.clip_grad_norm_(self.net.parameters(), self.clip)
        # In float16 an overflow is expected now and then, and the scaler skips that step.
        if not (scaler.is_enabled() or norm.isfinite()):
            raise ValueError("the gradient is no longer finite: lower schedule.rate")
        for optimizer in self.all:
            scaler.step(optimizer)
        scaler.update()
