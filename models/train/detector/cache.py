"""The frozen network's maps of every crop, whitened to fewer channels and kept on disk."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from ..network.backbone import normalised
from ..network.detector import Inputs
from ..network.model import Model
from .crops import crop_pair
from .recipe import DetectorRecipe
from .scenes import Scenes

log = logging.getLogger(__name__)

CHANNELS = (48, 128, 256)
"""What is kept of `layer1`, `layer2` and `layer3`."""
WHITENING_PAIRS = 120
Pair = dict[str, Tensor]
"""A tracker's crop and a tile, channels last. Only the tile has `pixels` and `layer1`."""


class Labels(NamedTuple):
    objects: Tensor
    labelled: Tensor


class Pairs(Dataset[Pair]):
    """A pair's number alone decides its contents. It is made when first asked for."""

    def __init__(
        self, scenes: Scenes, model: Model, recipe: DetectorRecipe, folder: Path, device: Any
    ) -> None:
        self.scenes, self.recipe, self.folder, self.device = scenes, recipe, folder, device
        self.backbone = model.feature_extractor.frozen(torch.float32).to(device)
        self.fusion = model.get_submodule("pyramid").eval().to(device)
        self.whitening = nn.ModuleList(
            nn.Conv2d(wide, min(wide, narrow), 1)
            for wide, narrow in zip(model.feature_extractor.channels, CHANNELS, strict=True)
        ).to(device)
        folder.mkdir(parents=True, exist_ok=True)

    def draw(self, index: int) -> tuple[Tensor, Labels]:
        cv2.setNumThreads(0)
        random = np.random.default_rng([self.recipe.seed, index])
        scene, kind = self.scenes.draw(random)
        crops = crop_pair(scene, kind, self.recipe, random)
        pixels = torch.from_numpy(np.stack([crop.pixels for crop in crops]))
        objects = torch.from_numpy(np.stack([crop.objects for crop in crops]))
        return pixels.to(self.device), Labels(objects, torch.tensor([scene.labelled] * 2))

    @torch.no_grad()
    def whiten(self) -> None:
        """Fit each stage's principal components."""
        pairs = range(min(WHITENING_PAIRS, self.recipe.crops // 2))
        maps = [self.backbone(self.draw(index)[0].permute(0, 3, 1, 2))[1:] for index in pairs]
        for conv, stage in zip(self.whitening, zip(*maps, strict=True), strict=True):
            rows = torch.cat([part.permute(0, 2, 3, 1).flatten(0, 2) for part in stage])
            rows = rows[:: max(len(rows) // 50_000, 1) | 1]
            variances, axes = torch.linalg.eigh(torch.cov(rows.T))
            kept = conv.get_parameter("weight").shape[0]
            weight = (axes[:, -kept:] / (variances[-kept:].relu() + 1e-6).sqrt()).T
            conv.load_state_dict(
                {"weight": weight[..., None, None], "bias": -weight @ rows.mean(0)}
            )

    @torch.no_grad()
    def __getitem__(self, index: int) -> Pair:
        path = self.folder / f"{index}.pt"
        if not path.exists():
            pixels, labels = self.draw(index)
            maps = self.backbone(pixels.permute(0, 3, 1, 2))
            stages = (maps.layer1[1:], maps.layer2, maps.layer3)
            parts = [conv(stage) for conv, stage in zip(self.whitening, stages, strict=True)]
            named = zip(Inputs._fields[1:], [*parts, self.fusion(maps)[0]], strict=True)
            pair = {name: part.permute(0, 2, 3, 1).half().contiguous() for name, part in named}
            pair |= {"pixels": pixels[1:].clone(), **labels._asdict()}
            torch.save(pair, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
        loaded: Pair = torch.load(path, "cpu")
        return loaded

    def fill(self, count: int, workers: int) -> None:
        missing = [index for index in range(count) if not (self.folder / f"{index}.pt").exists()]
        loader = DataLoader(self, None, sampler=missing, num_workers=workers, collate_fn=len)
        for done, _ in enumerate(loader, count - len(missing) + 1):
            if done % 500 == 0:
                log.info("%d of %d crops are ready", 2 * done, 2 * count)

    def batch(self, indices: list[int]) -> tuple[Inputs, Labels]:
        """The tracker's crops first, then the tiles."""
        pairs = [self[index] for index in indices]

        def joined(name: str) -> Tensor:
            return torch.stack([pair[name] for pair in pairs], 1).flatten(0, 1).to(self.device)

        pixels, *maps = (
            joined(name).float().permute(0, 3, 1, 2) for name in ("pixels", *Inputs._fields[1:])
        )
        return Inputs(normalised(pixels), *maps), Labels(joined("objects"), joined("labelled"))
