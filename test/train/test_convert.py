import json

import pytest
from samples import BOX, write, write_picture
from train.convert import convert
from train.data.formats import read_sources


def labels_in(folder):
    [one] = read_sources(folder, [])[0].pictures
    return [(label.box, label.category, label.ignored, label.half_hidden) for label in one.labels]


def test_visdrone_keeps_its_ignored_regions_and_occlusion(tmp_path):
    images, out = write_picture(tmp_path / "images/0000001_00001.jpg").parent, tmp_path / "out"
    path = write(tmp_path / "0000001_00001.txt", "60,40,20,40,1,4,0,2,\r\n1,2,3,4,0,0,0,0\r\n")
    convert("visdrone", tmp_path, images, out)
    ignored = ((1, 2, 3, 4), "ignored-region", True, False)
    assert labels_in(out) == [(BOX, "car", False, True), ignored]
    with pytest.raises(ValueError, match="out is not empty"):
        convert("visdrone", tmp_path, images, out)
    path.write_text("1,2,3,4,1,12,0,0")
    with pytest.raises(ValueError, match="line 1: there is no category 12"):
        convert("visdrone", tmp_path, images, tmp_path / "other")


def test_hit_uav_ignores_what_it_does_not_care_about(tmp_path):
    tree = {
        "images": [{"filename": "a.jpg", "id": 7, "width": 160, "height": 120}],
        "categories": [{"id": 0, "name": "Person"}, {"id": 4, "name": "DontCare"}],
        "annotation": [{"image_id": 7, "category_id": n, "bbox": BOX} for n in (0, 4)],
    }
    labels, out = write(tmp_path / "train.json", json.dumps(tree)), tmp_path / "out"
    with pytest.raises(ValueError, match=r"has no a\.jpg"):
        convert("hit-uav", labels, tmp_path, out)
    convert("hit-uav", labels, write_picture(tmp_path / "train/a.jpg").parent, out)
    assert labels_in(out) == [(BOX, "person", False, False), (BOX, "dontcare", True, False)]
