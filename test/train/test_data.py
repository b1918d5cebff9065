import cv2
import numpy as np
import pytest
from footage import FRAMES, HIDDEN
from train.data.clips import choose_frames, crop
from train.data.figure import figure
from train.data.paint import Paint
from train.data.videos import Videos
from train.data.warp import place
from train.recipe import Views

ODDS = {"got10k": 1, "lasot": 0.25}
FIRST = "GOT-10k/train/GOT-10k_Train_000001"


def test_only_training_videos_and_visible_frames_are_used(footage):
    (footage / "GOT-10k/exclude.txt").write_text("GOT-10k_Train_000002\n")
    videos = Videos(footage, [], ODDS).all
    assert [video.images for video in videos] == [
        footage / FIRST,
        footage / "LaSOT/kite/kite-1/img",
    ]
    for video in videos:
        assert set(video.visible) == set(range(FRAMES)) - {HIDDEN}


def test_lasot_without_its_split_is_refused(footage):
    (footage / "LaSOT/training_set.txt").unlink()
    with pytest.raises(ValueError, match=r"training_set\.txt"):
        Videos(footage, [], ODDS)
    assert len(Videos(footage, ["LaSOT"], ODDS).all) == 2


def test_data_sets_are_drawn_at_their_odds(footage):
    videos, random = Videos(footage, [], ODDS), np.random.default_rng(1)
    share = np.mean([videos.draw(random).images.name == "img" for _ in range(4000)])
    assert share == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("separator", ["\t", " ", ", "])
@pytest.mark.parametrize("nan", ["NaN", "nan", "-nan"])
def test_annotations_as_users_save_them(footage, separator, nan):
    clean, path = Videos(footage, [], ODDS).all[0], footage / FIRST / "groundtruth.txt"
    rows = [",".join([nan] * 4), *path.read_text().split()[1:], "", ""]
    path.write_bytes("\r\n".join(rows).replace(",", separator).encode("utf-8-sig"))
    video = Videos(footage, [], ODDS).all[0]
    assert np.array_equal(video.boxes[1:], clean.boxes[1:])
    assert np.array_equal(video.visible, clean.visible[1:])


@pytest.mark.parametrize("name", ["groundtruth.txt", "cover.label"])
@pytest.mark.parametrize("change", [lambda r: r[1:], lambda r: r + r[:1], lambda r: ["x", *r[1:]]])
def test_a_wrong_file_is_named(footage, name, change):
    path = footage / FIRST / name
    path.write_text("\n".join(change(path.read_text().split())))
    with pytest.raises(ValueError, match=name):
        Videos(footage, [], ODDS)


def test_learned_frames_come_before_the_tested_ones(footage):
    video, random = Videos(footage, [], ODDS).all[0], np.random.default_rng(1)
    for _ in range(200):
        base, *others = choose_frames(video, Views(64, 16, 6, 3), 30, random)
        assert len(others) == 5 and HIDDEN not in [base, *others]
        assert max(others[:2]) < base < min(others[2:])


@pytest.mark.parametrize("size", [10, 60, 250])
def test_a_crop_keeps_the_box_on_the_object(size):
    image = np.zeros((600, 800, 3), np.uint8)
    image[100 : 100 + size, 200 : 200 + 2 * size] = 255
    box, views = np.float32([200, 100, 2 * size, size]), Views(288, 57.6, 2)
    pixels, (x, y, w, h) = crop(image, box, views, (0.2, 2), np.random.default_rng(size))
    mass, places = pixels[..., 0] / 255, np.arange(288) + 0.5
    assert mass.sum() == pytest.approx(w * h, rel=0.02)
    centre = np.array([mass.sum(0) @ places, mass.sum(1) @ places]) / mass.sum()
    assert centre == pytest.approx([x + w / 2, y + h / 2], abs=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_paint_changes_an_object_and_spares_the_background_in_its_box(seed):
    image, random = np.full((200, 200, 3), (60, 140, 60), np.uint8), np.random.default_rng(seed)
    cv2.circle(image, (100, 100), 30, (200, 40, 40), -1)
    placed = place(image, (70, 70, 60, 60), 128, 60, (64, 64), np.eye(2), random)
    red, green = placed.pixels[..., 0] > 190, placed.pixels[..., 0] < 65
    mask = figure(placed)
    in_box = np.maximum(np.abs(placed.u), np.abs(placed.v)) < 1
    assert mask[red].mean() > 0.9 and mask[green & in_box].mean() < 0.35
    change = np.abs(Paint(False, random).on(placed).pixels.astype(int) - placed.pixels).max(2)
    assert change[red].max() > 25 and np.quantile(change[green], 0.9) == 0
