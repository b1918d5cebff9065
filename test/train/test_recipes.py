import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from train.network.model import Model
from train.recipe_files import load_recipe, shipped_names
from train.start import network_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", shipped_names())
def test_every_recipe_describes_a_network(name):
    recipe = load_recipe(name, [], network_of(ROOT / "models/default.safetensors"))
    with torch.device("meta"):
        assert Model(recipe.model, recipe.widths).feature_extractor.channels[2] >= 128


def test_a_recipe_gives_only_what_differs_from_its_base(tmp_path):
    own = {"base": "fast", "schedule": {"steps": 7, "clip": None}, "views": {"odds": {"mine": 3}}}
    (tmp_path / "mine.json").write_text(json.dumps(own), "utf-8-sig")
    default, fast = load_recipe("default", []), load_recipe("fast", [])
    assert load_recipe(tmp_path / "mine.json", []) == replace(
        fast,
        schedule=replace(fast.schedule, steps=7, clip=None),
        views=replace(fast.views, odds=default.views.odds | {"mine": 3}),
    )
    assert fast.model["tracker"]["memory"] == default.model["tracker"]["memory"] | {"capacity": 32}
    assert fast.tunes_backbone and not default.tunes_backbone


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"base": "fats"}', "base is one of default, "),
        ('{"base": "fast", "veiws": {}}', "no setting veiws"),
        ('{"base": "fast", "views": 3}', "views is an object"),
        ('{"base": "detector"}', "name one with --start"),
        ("[]", "a JSON object"),
        ('{"base": "fast",}', "line 1"),
    ],
)
def test_a_wrong_recipe_is_named(tmp_path, text, message):
    (tmp_path / "mine.json").write_text(text)
    with pytest.raises(ValueError, match=rf"mine\.json: .*{message}"):
        load_recipe(tmp_path / "mine.json", [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("schedule.stpes=1", "no setting schedule.stpes"),
        ("schedule.steps.a.b=1", "no setting schedule.steps.a.b"),
        ("model.box=iou", "text needs quotes"),
        ("schedule.replayed=5", "must be 0"),
        ("schedule.groups=0", "only for a detector"),
        ("schedule.minutes=-1", "minutes must be above 0"),
        ("schedule.steps=1.5", "steps cannot be 1.5"),
        ("footage.odds.mine=-1", "footage.odds cannot be"),
        ("views.learned=3", "less than views.count"),
    ],
)
def test_a_wrong_setting_is_named(tiny, change, message):
    with pytest.raises(ValueError, match=message):
        tiny(change)


def test_a_source_of_ones_own_can_be_given_odds():
    assert load_recipe("default", ["views.odds.mine=50"]).views.odds["mine"] == 50


def test_the_rate_falls_with_the_steps_or_the_time_whichever_is_further_on():
    schedule = load_recipe("default", ["schedule.steps=1000", "schedule.minutes=10"]).schedule
    moments = [(49, 1), (300, 60), (700, 60), (300, 420), (300, 600)]
    shares = [schedule.rate_at(*moment) / schedule.rate for moment in moments]
    assert shares == pytest.approx([0.5, 1, 0.5, 0.5, 0])


def test_the_paper_recipe_is_dimp50_and_a_pyramid_for_50_epochs():
    recipe = load_recipe("paper", [])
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
