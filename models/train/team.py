"""The processes that train together under `torchrun`, and the device that each one uses."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Team:
    rank: int
    size: int
    device: torch.device

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, groups: int) -> int:
        """This process's part of a batch. Batch norm needs two objects."""
        if groups < 2 * self.size:
            raise ValueError(
                f"schedule.groups must be at least {2 * self.size}, 2 for each process"
            )
        return len(range(self.rank, groups, self.size))

    def precision(self, frozen: bool) -> torch.dtype:
        """Mixed precision wherever it is fast."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return torch.bfloat16 if native else torch.float16
        fast = frozen and torch.cpu.get_capabilities().get("avx512_bf16", False)
        return torch.bfloat16 if fast else torch.float32

    def synchronised(self, module: nn.Module) -> nn.Module:
        # With channels last, a 1x1 kernel's strides differ only on axes of length 1.
        warnings.filterwarnings("ignore", "Grad strides do not match")
        return DistributedDataParallel(module) if self.size > 1 else module

    def from_leader(self, value: Any) -> Any:
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


@contextmanager
def join_team() -> Iterator[Team]:
    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if size > 1:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    yield Team(rank, size, device)
    if size > 1:
        distributed.destroy_process_group()
