"""The loop: resuming, precision and the time budget."""

import itertools
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from runs import ALONE, NARROW, changed, parts, tensors, train
from train import loop
from train.data.sources import Data
from train.feed import Feed
from train.files import write_model
from train.loop import Trainer
from train.network.model import Model
from train.start import load_start

ROOT = Path(__file__).parents[2]


def test_a_resumed_run_equals_an_unbroken_one(tiny, footage, tmp_path):
    whole = train(tiny("schedule.steps=4"), footage, tmp_path / "whole")
    train(tiny("schedule.steps=2"), footage, tmp_path / "parts")
    assert not changed(whole, train(tiny("schedule.steps=4"), footage, tmp_path / "parts"))
    with pytest.raises(ValueError, match="another model"):
        train(tiny("widths.iou=8"), footage, tmp_path / "parts")


def test_muon_trains_and_resumes_exactly(tiny, whole, photographs, tmp_path):
    def run(out, steps, *changes, workers=0):
        small = [NARROW, "schedule.groups=2", "detection.crops=1", "detection.tiles=1"]
        recipe = tiny(*small, f"schedule.steps={steps}", "schedule.rate=0.1", *changes, name="fast")
        return train(recipe, photographs, tmp_path / out, teacher=whole, workers=workers)

    unbroken, kernel = run("whole", 4), "feature_extractor.layer2.0.conv1.weight"
    assert kernel in changed(unbroken.with_name("untrained.safetensors"), unbroken)
    assert kernel in changed(unbroken, run("parts", 2))
    state = torch.load(tmp_path / "parts/checkpoint.pt")["optimizers"][1]["state"]
    assert state and all(one["momentum_buffer"].any() for one in state.values())
    assert not changed(unbroken, run("parts", 4, workers=1))
    with pytest.raises(ValueError, match=r"other schedule\.muon"):
        run("parts", 6, "schedule.muon=0")


def test_the_time_budget_ends_a_run_and_counts_across_restarts(
    continuing, whole, photographs, tmp_path, monkeypatch
):
    ticks = itertools.count(step=20)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(ticks)))

    def steps_after(minutes):
        recipe = continuing("tune", whole, "schedule.steps=50", f"schedule.minutes={minutes}")
        train(recipe, photographs, tmp_path, whole)
        return torch.load(tmp_path / "checkpoint.pt")["step"]

    assert [steps_after(1), steps_after(1), steps_after(1.5)] == [3, 3, 5]


def test_a_damaged_checkpoint_is_named(tiny, footage, tmp_path):
    (tmp_path / "checkpoint.pt").write_text("")
    with pytest.raises(ValueError, match="is not a checkpoint"):
        train(tiny(), footage, tmp_path)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_every_weight_is_trained(tiny, footage, tmp_path, dtype):
    recipe = tiny("schedule.steps=3", "schedule.groups=3")
    trainer = Trainer(recipe, ALONE, dtype, tmp_path)
    # Otherwise float16 skips its first steps while the scale settles.
    trainer.optimizers.scaler = torch.GradScaler("cpu", 16, enabled=dtype == torch.float16)
    trainer.train(Feed(Data(footage), recipe, ALONE, 0))
    before, after = (tensors(tmp_path / f"{name}.safetensors") for name in ("untrained", "model"))
    for name in (name for name in after if name.endswith("weight")):
        assert after[name].isfinite().all() and not after[name].equal(before[name]), name


@pytest.mark.parametrize("name", ["default", "iou"])
def test_the_recipes_for_photographs_train_the_heads_alone(tiny, photographs, tmp_path, name):
    recipe = tiny("schedule.steps=2", "schedule.groups=2", "schedule.replayed=2", name=name)
    model = train(recipe, photographs, tmp_path)
    heads = {"bb_regressor"} if name == "iou" else {"box_head", "identity"}
    trained = parts(changed(tmp_path / "untrained.safetensors", model))
    assert trained == {"pyramid", "classifier", *heads}


def test_a_model_without_a_pyramid_starts_a_run_unchanged(tiny, tmp_path):
    plain, fused = (
        Model(recipe.model, recipe.widths).eval()
        for recipe in (tiny('model.fusion="none"'), tiny())
    )
    write_model(plain, tmp_path / "dimp")
    load_start(fused, tmp_path / "dimp")
    pixels = 255 * torch.rand(1, 3, 64, 64)
    torch.testing.assert_close(*(net(net.feature_extractor(pixels)) for net in (plain, fused)))

    other = tiny("widths.iou=8")
    with pytest.raises(ValueError, match="at bb_regressor"):
        load_start(Model(other.model, other.widths), tmp_path / "dimp")
    with pytest.raises(ValueError, match="kestrel model import"):
        load_start(fused, ROOT / "test/vectors/checkpoint_zip.pth.tar")
