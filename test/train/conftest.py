import json
from pathlib import Path

import pytest
import torch
from footage import write_footage
from runs import NARROW, train
from samples import write_coco
from train.data import pictures
from train.recipe_files import load_recipe
from train.start import network_of

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def forget_pictures():
    pictures.preloaded.clear()


@pytest.fixture
def footage(tmp_path):
    write_footage(tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture(scope="session")
def photographs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photographs")
    write_coco(folder / "cars")
    return folder


@pytest.fixture(scope="session")
def tiny():
    """Loads a recipe, shrunk and without its download, with further changes."""
    changes = json.loads((Path(__file__).parent / "tiny.json").read_text())
    shrunk = [f"{name}={json.dumps(value)}" for name, value in changes.items()]
    return lambda *changes, name="paper": load_recipe(name, [*shrunk, *changes])


@pytest.fixture(scope="session")
def continuing():
    """Loads a recipe that continues the model `start`, with small batches and further changes."""
    small = ["views.side=64", "views.target=20", "detection.crops=2", "detection.tiles=2"]

    def load(name, start, *changes):
        return load_recipe(name, [*small, "schedule.steps=2", *changes], network_of(start))

    return load


@pytest.fixture(scope="session")
def tracker(tiny, photographs, tmp_path_factory):
    """A small model file with no detector."""
    recipe = tiny(NARROW, "schedule.steps=2", "schedule.groups=2", name="default")
    return train(recipe, photographs, tmp_path_factory.mktemp("tracker"))


@pytest.fixture(scope="session")
def whole(continuing, tracker, photographs, tmp_path_factory):
    """`tracker`, with a detector and a proposer."""
    recipe = continuing("detector", tracker, 'detection.forms=["proposer"]', "widths.texture=8")
    return train(recipe, photographs, tmp_path_factory.mktemp("whole"), tracker)
