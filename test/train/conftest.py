import json
from pathlib import Path

import pytest
import torch
from footage import write_footage
from train.recipe import load_recipe

torch.set_num_threads(1)


@pytest.fixture
def footage(tmp_path):
    write_footage(tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def tiny():
    """Loads a recipe, shrunk and without its download, with further changes."""
    here = Path(__file__).parent
    shrunk = [
        f"{k}={json.dumps(v)}" for k, v in json.loads((here / "tiny.json").read_text()).items()
    ]

    def load(*changes, name="paper"):
        path = here.parents[1] / f"models/train/recipes/{name}.json"
        return load_recipe(path, [*shrunk, *changes])

    return load
