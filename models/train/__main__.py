"""Train a Kestrel model. Run the same command again to resume."""

import argparse
import logging
import sys
from pathlib import Path

import torch

from .data.sources import Data
from .feed import Feed
from .loop import Trainer
from .recipe_files import load_recipe, shipped_names
from .start import network_of
from .team import PRECISIONS, join_team


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="models/train/run", description=__doc__)
    add, names = parser.add_argument, ", ".join(shipped_names())
    add("data", type=Path, help="a folder of labelled pictures, or a folder of such folders")
    add("--out", type=Path, required=True, help="for checkpoints and the model")
    add("--recipe", default="default", help=f"a JSON file, or one of {names}")
    add("--set", action="append", default=[], metavar="NAME=JSON", help="change the recipe")
    add("--start", type=Path, metavar="MODEL", help="a model file to begin from")
    add("--teacher", type=Path, metavar="MODEL", help="a model file to distil")
    add("--preload", action="store_true", help="keep every picture decoded in memory")
    add("--without", action="append", default=[], metavar="SOURCE", help="leave a source out")
    add("--frames", action="append", default=[], metavar="CLIP=A-B", help="use part of a clip")
    add("--precision", choices=PRECISIONS, help="mixed, where that is fast, unless given")
    add("--workers", type=int, default=1, help="processes that make examples")
    add("--threads", type=int, default=1, help="threads that train")
    return parser.parse_args()


def main(args: argparse.Namespace) -> None:
    if args.threads < 1 or args.workers < 0:
        raise ValueError("--threads must be at least 1, and --workers at least 0")
    recipe = load_recipe(args.recipe, args.set, network_of(args.start) if args.start else None)
    torch.set_num_threads(args.threads)
    with join_team() as team:
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
        logging.getLogger(__package__).setLevel(logging.INFO if team.leads else logging.WARNING)
        dtype = PRECISIONS.get(args.precision) or team.precision(not recipe.tunes_backbone)
        trainer = Trainer(recipe, team, dtype, args.out, args.start, args.teacher)
        data = Data(args.data, args.without, args.frames, args.preload)
        trainer.train(Feed(data, recipe, team, args.workers))


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Stopped. The same command resumes from the last epoch.", file=sys.stderr)
        sys.exit(130)
