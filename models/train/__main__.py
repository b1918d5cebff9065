"""Train a Kestrel model. Run the same command again to resume."""

import argparse
import logging
import sys
from pathlib import Path

import torch

from .feed import Feed
from .loop import Trainer
from .recipe import RECIPES, load_recipe
from .team import PRECISIONS, join_team


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="models/train/run", description=__doc__)
    add, names = parser.add_argument, ", ".join(sorted(path.stem for path in RECIPES.iterdir()))
    add("data", type=Path, help="a folder with one folder per source")
    add("--out", type=Path, required=True, help="for checkpoints and the model")
    add("--recipe", default="default", help=f"a JSON file, or one of {names}")
    add("--set", action="append", default=[], metavar="NAME=JSON", help="change the recipe")
    add("--start", type=Path, metavar="MODEL", help="a model file to begin from")
    add("--teacher", type=Path, metavar="MODEL", help="a model file to distil")
    add("--preload", action="store_true", help="keep every picture decoded in memory")
    add("--without", action="append", default=[], metavar="SOURCE", help="leave a source out")
    add("--precision", choices=PRECISIONS, help="mixed, where that is fast, unless given")
    add("--workers", type=int, default=1, help="processes that make examples")
    add("--threads", type=int, default=1, help="threads that train")
    return parser.parse_args()


def main(args: argparse.Namespace) -> None:
    shipped = RECIPES / f"{args.recipe}.json"
    recipe = load_recipe(shipped if shipped.exists() else Path(args.recipe), args.set)
    torch.set_num_threads(args.threads)
    with join_team() as team:
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
        logging.getLogger(__package__).setLevel(logging.INFO if team.leads else logging.WARNING)
        dtype = PRECISIONS.get(args.precision) or team.precision(not recipe.tunes_backbone)
        feed = Feed(args.data, args.without, recipe, team, args.workers)
        if args.preload:
            feed.preload()
        Trainer(recipe, team, dtype, args.out, args.teacher).train(feed, args.start)


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
