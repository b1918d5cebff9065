import json
import math
from pathlib import Path

import pytest
import torch
from train.feed import Feed
from train.files import load_start, read_model, write_model
from train.loop import Trainer
from train.losses.identity import identity_losses
from train.losses.iou import NARROW, iou_of, kl_loss, mixture_proposals, rough_proposals
from train.network.model import Model
from train.recipe import load_recipe
from train.team import Team

ROOT = Path(__file__).parents[2]
ALONE = Team(0, 1, torch.device("cpu"))


def train(recipe, data, out, dtype=torch.float32):
    Trainer(recipe, ALONE, dtype, out).train(Feed(data, [], recipe, ALONE, 0), None)
    return read_model(out / "model.safetensors")[1]


def test_a_resumed_run_equals_an_unbroken_one(tiny, footage, tmp_path):
    whole = train(tiny("schedule.steps=4"), footage, tmp_path / "whole")
    train(tiny("schedule.steps=2"), footage, tmp_path / "parts")
    resumed = train(tiny("schedule.steps=4"), footage, tmp_path / "parts")
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    with pytest.raises(ValueError, match="another model"):
        train(tiny("widths.iou=8"), footage, tmp_path / "parts")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_every_weight_is_trained(tiny, footage, tmp_path, dtype):
    recipe = tiny("schedule.steps=3", "schedule.groups=3")
    trainer = Trainer(recipe, ALONE, dtype, tmp_path)
    # Otherwise float16 skips its first steps while the scale settles.
    trainer.scaler = torch.GradScaler("cpu", 16, enabled=trainer.scaler.is_enabled())
    trainer.train(Feed(footage, [], recipe, ALONE, 0), None)
    before, after = (read_model(tmp_path / f"{n}.safetensors")[1] for n in ("untrained", "model"))
    for name in (name for name in after if name.endswith("weight")):
        assert after[name].isfinite().all() and not after[name].equal(before[name]), name


@pytest.mark.parametrize("name", ["default", "iou"])
def test_the_recipes_for_photographs_train_the_heads_alone(tiny, footage, tmp_path, name):
    source = footage / "GOT-10k/train/GOT-10k_Train_000001"
    (source / "images").symlink_to(".")
    labels = {
        "images": [{"id": 1, "file_name": "00000001.jpg", "width": 160, "height": 120}],
        "categories": [{"id": 1, "name": "kite"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [40, 35, 24, 24]}],
    }
    (source / "annotations.json").write_text(json.dumps(labels))
    recipe = tiny("schedule.steps=2", "schedule.groups=2", "schedule.replayed=2", name=name)
    after = train(recipe, source.parent, tmp_path)
    before = read_model(tmp_path / "untrained.safetensors")[1]
    changed = {key.split(".")[0] for key in after if not after[key].equal(before[key])}
    heads = {"bb_regressor"} if name == "iou" else {"box_head", "identity"}
    assert changed == {"pyramid", "classifier", *heads}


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


def test_the_paper_recipe_is_dimp50_and_a_pyramid_for_50_epochs():
    recipe = load_recipe(ROOT / "models/train/recipes/paper.json", [])
    with torch.device("meta"):
        model = Model(recipe.model, recipe.widths)
    shapes = {k: list(v.shape) for k, v in model.state_dict().items() if "pyramid" not in k}
    published = json.loads((ROOT / "test/vectors/state_dict_shapes.json").read_text())["dimp50"]
    assert shapes == {k: v for k, v in published.items() if ".layer4." not in k and ".fc." not in k}
    assert sum(p.numel() for p in model.pyramid.parameters()) == pytest.approx(1.68e6, rel=0.01)
    schedule = recipe.schedule
    assert schedule.steps == 50 * schedule.epoch
    rates = [schedule.rate_at(epoch * schedule.epoch) for epoch in (0, 14, 15, 49)]
    assert rates == pytest.approx([1e-3, 1e-3, 2e-4, 8e-6])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("schedule.stpes=1", "no setting schedule.stpes"),
        ("model.box=iou", "text needs quotes"),
        ("schedule.replayed=5", "must be 0"),
        ("views.learned=3", "less than views.count"),
    ],
)
def test_a_wrong_setting_is_named(tiny, change, message):
    with pytest.raises(ValueError, match=message):
        tiny(change)


def test_the_kl_loss_is_least_at_the_label_and_equals_its_entropy():
    torch.manual_seed(1)
    _, offsets = mixture_proposals(torch.tensor([[10.0, 20, 30, 40]]), 40000)
    wide, right, narrow = (
        kl_loss(-offsets.square().sum(2) / (2 * (k * NARROW) ** 2), offsets) for k in (1.5, 1, 0.7)
    )
    assert right < min(wide, narrow)
    assert right == pytest.approx(2 * math.log(math.tau * math.e * NARROW**2), abs=0.05)


def test_rough_proposals_overlap_even_a_thin_target():
    torch.manual_seed(1)
    truth = torch.tensor([[100.0, 100, 60, 50], [100, 100, 200, 6]])
    iou = iou_of(rough_proposals(truth, 500), truth)
    assert 0.1 < iou.min() < 0.2 and iou.max() > 0.9


def test_signatures_must_tell_an_object_from_its_repainted_twin():
    boxes = 10 + 20 * torch.rand(2, 3, 4)
    repainted = torch.tensor([[False, False, True], [False, False, False]])

    def figures(objects):
        def head(_maps, tried):
            signatures = torch.eye(8)[objects][:, None].repeat(1, tried.shape[1], 1)
            signatures[:, -1] = torch.eye(8)[7]
            return signatures

        return identity_losses(head, None, boxes, repainted)

    right, fooled = figures([0, 0, 1, 2, 2, 2]), figures([0, 0, 0, 2, 2, 2])
    assert right["told apart"] == 1 and fooled["told apart"] == pytest.approx(0.75)
    assert right["identity loss"] < 0.02 < 0.1 < fooled["identity loss"]
