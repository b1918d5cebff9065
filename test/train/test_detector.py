import json

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from train.detector.cache import Labels
from train.detector.crops import crop_pair
from train.detector.loop import exported, train_detector
from train.detector.loss import corners_of, level_losses
from train.detector.recipe import DetectorRecipe
from train.detector.scenes import IGNORED, Scenes
from train.files import read_header, write_model
from train.network.detector import Detector, Inputs
from train.network.model import Model

RECIPE = dict(crops=8, batch=4, rate=0.004, seed=1, side=64, target=20, epoch=2)


@pytest.fixture
def scenes(tmp_path):
    """A white box on black, as a photograph of a car and as two frames of a crowd."""
    picture = np.zeros((120, 160, 3), np.uint8)
    picture[40:80, 60:80] = 255
    for name in ("cars/images/a.jpg", "crowds/one/img1/000001.jpg", "crowds/one/img1/000002.jpg"):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / "data" / name), picture)
    labels = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [60, 40, 20, 40]}],
        "categories": [{"id": 1, "name": "Car"}],
    }
    (tmp_path / "data/cars/annotations.json").write_text(json.dumps(labels))
    rows = [
        "1,1,60,40,20,40,1,1,1",
        "1,2,5,5,9,9,1,1,0.1",
        "1,3,9,9,9,9,0,9,1",
        "2,1,60,40,20,40,1,1,-1",
    ]
    (tmp_path / "data/crowds/one/gt.txt").write_text("\r\n".join(rows))
    return tmp_path / "data"


def test_a_crowd_labels_only_people_and_ignores_the_hidden(scenes):
    found = Scenes(scenes, [], DetectorRecipe(steps=1, **RECIPE), False).all
    assert [(scene.labelled, scene.objects[:, 4].tolist()) for scene, _ in found] == [
        ((False, True, False), [1]),
        ((True, False, False), [0, IGNORED]),
        ((True, False, False), [0]),
    ]


def test_boxes_stay_on_their_objects_in_every_crop(scenes):
    recipe = DetectorRecipe(steps=1, **RECIPE)
    scene, kind = Scenes(scenes, ["crowds"], recipe, False).all[0]
    checked = 0
    for seed in range(30):
        for pixels, objects in crop_pair(scene, kind, recipe, np.random.default_rng(seed)):
            left, top, right, bottom, own = objects[0]
            if own == kind and min(left, top) > 4 and max(right, bottom) < 60:
                unlike = np.abs(pixels.mean(2) - np.median(pixels.mean(2)))
                rows, columns = np.nonzero(unlike > unlike.max() / 2)
                centre = [columns.mean() + 0.5, rows.mean() + 0.5]
                assert centre == pytest.approx([(left + right) / 2, (top + bottom) / 2], abs=1)
                checked += 1
    assert checked > 10


def test_the_loss_is_least_at_the_true_box_and_kind():
    labels = Labels(torch.tensor([[[18.0, 10, 38, 50, 1]]]), torch.ones(1, 3, dtype=torch.bool))
    output = torch.cat([torch.full((1, 3, 8, 8), -2.0), torch.ones(1, 4, 8, 8)], 1).requires_grad_()
    optimizer = torch.optim.Adam([output], 0.03)
    for _ in range(200):
        optimizer.zero_grad()
        sum(v for k, v in level_losses(output, labels, 8).items() if "loss" in k).backward()
        optimizer.step()
    kind, cell = divmod(int(output[0, :3].argmax()), 64)
    assert kind == 1
    assert corners_of(output, 8)[1][0, cell].tolist() == pytest.approx([18, 10, 38, 50], abs=1)


def test_folding_the_whitening_changes_no_output():
    torch.manual_seed(1)
    whitening = torch.nn.ModuleList(torch.nn.Conv2d(12, 5, 1) for _ in range(3))
    narrow, wide = Detector((5, 5, 5), 4, True).eval(), Detector((12, 12, 12), 4, True).eval()
    wide.load_state_dict({k[9:]: v for k, v in exported(narrow, whitening).items()}, strict=False)
    image, fine = torch.randn(1, 3, 32, 32), torch.randn(1, 4, 4, 4)
    stages = [torch.randn(1, 12, side, side) for side in (8, 4, 2)]
    whitened = [conv(stage) for conv, stage in zip(whitening, stages, strict=True)]
    torch.testing.assert_close(
        wide(Inputs(image, *stages, fine)), narrow(Inputs(image, *whitened, fine))
    )


def test_training_keeps_the_model_and_resumes(tiny, scenes, tmp_path):
    recipe, start = tiny(name="default"), tmp_path / "start.safetensors"
    write_model(Model(recipe.model, recipe.widths), start)

    def train(steps, out):
        train_detector(DetectorRecipe(steps=steps, **RECIPE), scenes, [], start, tmp_path / out, 0)
        return load_file(tmp_path / out / "model.safetensors")

    whole, early = train(4, "whole"), train(2, "parts")
    torch.testing.assert_close(train(4, "parts"), whole)
    assert not early["detector.predict.weight"].equal(whole["detector.predict.weight"])
    kept = {name: value for name, value in whole.items() if not name.startswith("detector.")}
    torch.testing.assert_close(kept, load_file(start), rtol=0, atol=0)
    assert len(read_header(tmp_path / "whole/model.safetensors")["ancestors"]) == 1
