"""What signatures are trained to do."""

import torch
from torch import Tensor
from torch.nn import functional

from ..network.identity import Identity
from .overlap import jittered

JITTERS = 3
TEMPERATURE = 0.1
EVEN = 0.6
"""The cosine at which two signatures are as likely of one object as of two."""


def mean_of(values: Tensor, mask: Tensor) -> Tensor:
    """Indexing by the mask would make the host wait for a GPU."""
    return (values * mask).sum() / mask.sum()


def identity_losses(
    head: Identity, maps: Tensor, boxes: Tensor, repainted: Tensor
) -> dict[str, Tensor]:
    """Views of one object should agree, and differ from all else: other objects, their own
    repainted twins, and the background beside them."""
    groups, views = boxes.shape[:2]
    flat, device = boxes.flatten(0, 1), boxes.device
    beside = flat.clone()
    away = torch.randn(len(flat), 2, device=device)
    beside[:, :2] += 0.9 * flat[:, 2:] * away / away.abs().amax(1, keepdim=True)
    tried = torch.stack([*(jittered(flat, 0.07) for _ in range(JITTERS)), beside], 1)
    signatures = head(maps, tried).flatten(0, 1)

    view = torch.arange(groups * views, device=device)[:, None].expand(-1, JITTERS + 1)
    alone = repainted.flatten()[:, None] | (torch.arange(JITTERS + 1, device=device) == JITTERS)
    view, alone = view.flatten(), alone.flatten()
    kin = view[:, None] // views == view // views
    same = kin & ~alone[:, None] & ~alone
    wanted = same & (view[:, None] != view)
    # A replayed batch may hold one object twice.
    repeated = (boxes[:, None, 0] == boxes[:, 0]).all(2)[view // views][:, view // views] & ~kin
    logits = (signatures @ signatures.T - EVEN) / TEMPERATURE
    others = logits.masked_fill(same | repeated, -1e4)
    # Each pair must beat the hardest stranger; the fixed bar keeps cosines comparable over time.
    rivals = others.logsumexp(1, keepdim=True)
    pairs = functional.softplus(rivals - logits) + 0.25 * functional.softplus(-logits)
    loss = mean_of(pairs, wanted) + 0.25 * mean_of(functional.softplus(rivals[:, 0]), ~alone)
    told = logits > others.amax(1, keepdim=True)
    return {"identity loss": 0.3 * loss, "told apart": mean_of(told, wanted)}
