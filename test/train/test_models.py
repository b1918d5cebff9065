"""What each recipe changes in a model, and what it keeps."""

import hashlib
import json
import logging
import os
import re
import stat

import pytest
import torch
from runs import ALONE, NARROW, changed, parts, tensors, train
from safetensors.torch import load_file, save_file
from train.files import forms_of, read_header
from train.loop import Trainer
from train.recipe_files import load_recipe
from train.start import network_of

TRACKER = {"pyramid", "classifier", "box_head", "identity"}
LIKELIHOOD = {"link": {"bias": 1}}


def fitted(model, path):
    """A copy with what calibrating, fitting and a change of the tracker's settings add."""
    header = read_header(model) | {"ranges": {"fine": [0, 1]}, "ancestors": ["0123456789abcdef"]}
    header["config"]["likelihood"] = LIKELIHOOD
    header["config"]["tracker"]["searchFactor"] = 2.5
    save_file(load_file(model), path, {"kestrel": json.dumps(header)})
    return path


def test_a_detector_leaves_the_tracker_as_it_is(continuing, tracker, photographs, tmp_path):
    start = fitted(tracker, tmp_path / "start")
    model = train(continuing("detector", start), photographs, tmp_path / "out", start)
    assert parts(changed(start, model)) - {"proposer", "small"} == {"detector"}
    assert tensors(start).keys() < tensors(model).keys()
    header, fingerprint = read_header(model), hashlib.sha256(start.read_bytes()).hexdigest()[:16]
    assert header["config"] == read_header(start)["config"]
    assert header["ancestors"] == ["0123456789abcdef", fingerprint]
    assert "ranges" not in header


def test_each_form_has_a_file_of_its_own(continuing, tracker, photographs, tmp_path):
    recipe = continuing("detector", tracker, 'detection.forms=["fused", "plain", "proposer"]')
    model = train(recipe, photographs, tmp_path, tracker)
    plain, proposer = (tmp_path / f"{form}.safetensors" for form in ("plain", "proposer"))
    assert [
        (forms_of(tensors(p)), parts(changed(tracker, p))) for p in (model, plain, proposer)
    ] == [
        (("fused",), {"detector", "proposer", "small"}),
        (("plain",), {"detector", "small"}),
        (("proposer",), {"detector", "proposer"}),
    ]
    assert parts(changed(model, plain)) == {"small"} and not changed(model, proposer)

    again = train(continuing("tune", model), photographs, tmp_path / "again", model)
    assert not changed(model, again.with_name("untrained.safetensors"))


def test_a_tracker_trained_again_keeps_the_detector(continuing, whole, photographs, tmp_path):
    start = fitted(whole, tmp_path / "start")
    model = train(continuing("tune", start, "detection=null"), photographs, tmp_path / "out", start)
    assert parts(changed(start, model)) == TRACKER
    assert tensors(model).keys() == tensors(start).keys()
    assert read_header(model)["config"]["likelihood"] == LIKELIHOOD
    assert "ancestors" not in read_header(model)


@pytest.mark.parametrize("name", ["tune", "tune-fast"])
def test_tuning_changes_every_head_but_no_statistics(
    continuing, whole, photographs, tmp_path, name
):
    names = changed(whole, train(continuing(name, whole), photographs, tmp_path, whole))
    assert parts(names) == TRACKER | {"detector", "proposer"}
    assert not [name for name in names if "running" in name or "texture" in name]


def test_tuning_adds_no_detector(tracker):
    assert load_recipe("tune", [], network_of(tracker)).detection is None


def test_a_share_of_zero_freezes_statistics_too(continuing, whole, photographs, tmp_path):
    shares = 'schedule.shares={"feature_extractor": 0, "pyramid": 0, "proposer": 0}'
    recipe = continuing("tune", whole, shares, "schedule.fixed_statistics=false")
    names = changed(whole, train(recipe, photographs, tmp_path, whole))
    assert parts(names) == TRACKER - {"pyramid"} | {"detector"}
    assert "box_head.join.1.running_mean" in names


def test_a_student_learns_its_teachers_maps(tiny, whole, photographs, tmp_path, caplog):
    teacher = fitted(whole, tmp_path / "teacher")
    steps = ["schedule.steps=30", "schedule.epoch=10", "schedule.warm_up=1", "schedule.groups=2"]
    recipe = tiny(NARROW, *steps, "detection.crops=1", "detection.tiles=1", name="fast")
    with caplog.at_level(logging.INFO, "train"):
        model = train(recipe, photographs, tmp_path / "out", teacher=teacher)
    for name in ("texture", "layer3", "raw", "fine"):
        first, _, last = map(float, re.findall(rf"{name} loss ([\d.]+)", caplog.text))
        assert last < 0.8 * first, name
    assert parts(changed(teacher, model)) == TRACKER | {"feature_extractor", "detector"}
    assert "proposer" in parts(tensors(model))
    assert read_header(model)["config"]["likelihood"] == LIKELIHOOD


def test_a_teacher_needs_a_backbone_to_teach(tiny, whole, tmp_path):
    with pytest.raises(ValueError, match="--teacher needs"):
        Trainer(tiny(name="default"), ALONE, torch.float32, tmp_path, teacher=whole)


def test_the_starting_model_is_never_written_over(continuing, whole):
    with pytest.raises(ValueError, match="would be written over"):
        Trainer(continuing("tune", whole), ALONE, torch.float32, whole.parent, whole)


def test_files_follow_the_umask(continuing, whole, photographs, tmp_path):
    earlier = os.umask(0o027)
    try:
        train(continuing("tune", whole, "schedule.steps=1"), photographs, tmp_path, whole)
    finally:
        os.umask(earlier)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    names = ("checkpoint.pt", "model.safetensors", "untrained.safetensors")
    assert modes == dict.fromkeys(names, 0o640)
