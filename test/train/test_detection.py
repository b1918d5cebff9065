"""The detector's examples, goals and loss."""

import numpy as np
import pytest
import torch
from samples import coco_labels, write, write_coco, write_picture
from train.data.crops import MOST_OBJECTS, draw_crops
from train.data.formats import read_sources
from train.data.scenes import IGNORED, Scenes
from train.data.stills import Stills
from train.losses.detection import corners_of, goals_of, level_losses
from train.recipe import Detection

PERSON, VEHICLE, OTHER = range(3)


def goals(*objects, labelled=(True, True, True), stride=8):
    """For a crop of 64 pixels, with spare rows as a batch has them."""
    rows = torch.tensor([[*objects, [0] * 5, [0] * 5]], dtype=torch.float32)
    return goals_of(rows, torch.tensor([labelled]), 64 // stride, stride)


def cell(x, y, stride=8):
    return y // stride * (64 // stride) + x // stride


@pytest.fixture
def sources(tmp_path):
    write_coco(tmp_path / "cars")
    write_picture(tmp_path / "crowds/one/img1/000001.jpg")
    rows = ["1,1,60,40,20,40,1,1,1", "1,2,5,5,9,9,1,1,0.1", "1,3,9,9,9,9,0,9,1"]
    write(tmp_path / "crowds/one/gt.txt", "\n".join(rows))
    return read_sources(tmp_path, [])


def test_a_source_teaches_only_its_own_kinds_and_ignores_the_hidden(sources):
    found = Scenes(sources, Detection(1, 1), {}, False).all
    assert [(scene.labelled, scene.objects[:, 4].tolist()) for scene, _ in found] == [
        ((False, True, False), [VEHICLE]),
        ((True, False, False), [PERSON, IGNORED]),
    ]


@pytest.mark.parametrize(("odds", "share"), [({"cars": 30}, 0.75), ({"cars": 0}, 0), ({}, 0.5)])
def test_sources_are_drawn_at_their_odds(sources, odds, share):
    random = np.random.default_rng(1)
    scenes, stills = Scenes(sources, Detection(1, 1), odds, False), Stills(sources, odds, False)
    for draw in (lambda: scenes.draw(random)[0], lambda: stills.draw(random)):
        cars = [draw().picture.path.name == "a.png" for _ in range(2000)]
        assert np.mean(cars) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("mosaics", [0, 1])
def test_boxes_stay_on_their_objects_in_crops_tiles_and_mosaics(photographs, mosaics):
    detection, cells = Detection(15, 15, 20, mosaics), 1 + mosaics
    scenes = Scenes(read_sources(photographs, []), detection, {}, False)
    side, checked = 64, []
    for crop in draw_crops(scenes, scenes, detection, cells * side, np.random.default_rng(1)):
        for *corners, kind in crop.objects:
            column, row = (np.array(corners[:2]) // side).astype(int)
            box = np.array(corners) - side * np.array([column, row] * 2)
            if kind == VEHICLE and box.min() > 4 and box.max() < side - 4:
                grey = crop.pixels[row * side :, column * side :][:side, :side].mean(2)
                unlike = np.abs(grey - np.median(grey))
                ys, xs = np.nonzero(unlike > unlike.max() / 2)
                centre = (box[:2] + box[2:]) / 2
                assert [xs.mean() + 0.5, ys.mean() + 0.5] == pytest.approx(centre, abs=1)
                assert len(xs) == pytest.approx((box[2:] - box[:2]).prod(), rel=0.25)
                checked.append((column, row))
    assert len(checked) > 8 and len(set(checked)) == cells**2


def test_a_crop_with_too_many_objects_keeps_the_largest(tmp_path):
    labels = coco_labels()
    labels["annotations"] += [{"image_id": 1, "category_id": 1, "bbox": [66, 56, 8, 8]}] * 200
    detection = Detection(1, 1, mosaics=0)
    scenes = Scenes(read_sources(write_coco(tmp_path, labels), []), detection, {}, False)
    objects = draw_crops(scenes, scenes, detection, 640, np.random.default_rng(1))[1].objects
    areas = (objects[:, 2:4] - objects[:, :2]).prod(1)
    assert len(objects) == MOST_OBJECTS and areas[0] / areas[-1] == pytest.approx(12.5, rel=0.01)


def test_the_cells_at_an_objects_centre_predict_its_box_and_kind():
    found, centre = goals([16, 8, 40, 48, VEHICLE]), cell(28, 28)
    assert found.box[0, :, centre].tolist() == [16, 8, 40, 48]
    assert found.score[0, :, centre].tolist() == [0, 1, 0]
    assert found.share[0].argmax() == centre
    assert found.share[0].nonzero().flatten().tolist() == [cell(28, y) for y in (20, 28, 36)]
    assert found.score[0, :, found.share[0] == 0].count_nonzero() == 0


def test_the_background_teaches_only_labelled_kinds_outside_ignored_regions():
    found = goals([0, 0, 20, 20, IGNORED], labelled=(True, False, True))
    assert found.share.count_nonzero() == 0
    assert found.weight[0, :, cell(10, 10)].tolist() == [0, 0, 0]
    assert found.weight[0, :, cell(50, 10)].tolist() == [1, 0, 1]


def test_a_small_object_is_left_to_the_finer_stride():
    small = [25, 25, 31, 33, PERSON]
    coarse, fine = goals(small), goals(small, stride=4)
    assert coarse.share.sum() == 0 and coarse.weight[0, :, cell(28, 28)].sum() == 0
    assert fine.score[0, PERSON, cell(28, 28, 4)] > 0.8


def test_a_rider_wins_the_cell_and_a_large_object_counts_for_at_most_two():
    shared = goals([18, 10, 38, 46, OTHER], [19, 12, 39, 46, PERSON])
    assert shared.score[0, :, cell(28, 28)].argmax() == PERSON
    assert goals([0, 0, 64, 64, PERSON], stride=4).share.sum() == pytest.approx(2)


def test_the_loss_is_least_at_the_true_box_and_kind():
    wanted = goals([18, 10, 38, 50, VEHICLE])
    output = torch.cat([torch.full((1, 3, 8, 8), -2.0), torch.ones(1, 4, 8, 8)], 1).requires_grad_()
    optimizer = torch.optim.Adam([output], 0.03)
    for _ in range(200):
        optimizer.zero_grad()
        sum(v for k, v in level_losses(output, wanted, 8, "").items() if "loss" in k).backward()
        optimizer.step()
    kind, best = divmod(int(output[0, :3].argmax()), 64)
    assert kind == VEHICLE
    assert corners_of(output, 8)[0, :, best].tolist() == pytest.approx([18, 10, 38, 50], abs=1)


def test_an_empty_crop_with_inverted_boxes_gives_finite_gradients():
    output = torch.full((1, 7, 8, 8), -9.0, requires_grad=True)
    sum(level_losses(output, goals(), 8, "").values()).backward()
    assert output.grad.isfinite().all()
