"""Train a Kestrel model. Run the same command again to resume."""

import argparse
import logging
from pathlib import Path

import torch

from .data.batches import Batches
from .data.stills import Stills
from .loop import train
from .network.model import Model
from .recipe import load_recipe


def main() -> None:
    parser = argparse.ArgumentParser(prog="models/train/run", description=__doc__)
    default = Path(__file__).parent / "recipes" / "default.json"
    parser.add_argument("data", type=Path, help="a folder with one folder per source")
    parser.add_argument("--out", type=Path, required=True, help="for checkpoints and the model")
    parser.add_argument("--recipe", type=Path, default=default)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=JSON")
    parser.add_argument("--without", action="append", default=[], metavar="SOURCE")
    parser.add_argument("--workers", type=int, default=1, help="processes that make examples")
    parser.add_argument("--threads", type=int, default=1, help="threads that train")
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger(__package__).setLevel(logging.INFO)

    recipe = load_recipe(args.recipe, args.set)
    torch.set_num_threads(args.threads)
    torch.manual_seed(recipe.schedule.seed)
    model = Model(recipe)
    model.feature_extractor.fetch(recipe.model["backbone"]["source"])
    model.feature_extractor.requires_grad_(False)
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    fast = torch.cpu.get_capabilities().get("avx512_bf16", False)
    backbone = model.feature_extractor.frozen(torch.bfloat16 if fast else torch.float32)
    data = Batches(Stills(args.data, args.without), recipe, backbone)
    checks = Batches(Stills(args.data, args.without, held_out=True), recipe, backbone)
    held_out = [checks[index] for index in range(30)] if checks.stills.all else []
    args.out.mkdir(parents=True, exist_ok=True)
    train(model, recipe, data, held_out, args.out, args.workers)


if __name__ == "__main__":
    main()
