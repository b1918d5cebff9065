"""Decoding, and the choice of frames."""

import numpy as np
import PIL.Image
import pytest
from samples import SIZE, number_of, write, write_video
from train.data.formats import read_sources
from train.data.pictures import Picture, index_videos, preload, preloaded
from train.data.selection import thinned, within

UNEVEN = ["-vf", r"setpts=if(lt(N\,25)\,N\,25+(N-25)*9)/25/TB", "-vsync", "vfr"]


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", []), ("a.mp4", UNEVEN), ("a.ts", []), ("a.avi", [])]
)
def test_a_frame_is_the_same_sought_or_preloaded(tmp_path, name, options):
    path, numbers = write_video(tmp_path / name, 50, *options), [49, 0, 1, 7, 8, 24, 26, 41]
    pictures = [Picture(path, number) for number in numbers]
    sought = [picture.read() for picture in pictures]
    assert [number_of(image) for image in sought] == numbers
    preload(pictures)
    assert np.array_equal([preloaded[picture] for picture in pictures], sought)


@pytest.mark.parametrize("prepare", [preload, index_videos])
def test_labels_past_a_videos_end_are_refused_before_training(tmp_path, prepare):
    path = write_video(tmp_path / "a.mp4")
    prepare([Picture(path, 7)])
    with pytest.raises(ValueError, match=r"a\.mp4 has 8 frames, but its labels need 9"):
        prepare([Picture(path, 8)])


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_photographs_size_follows_its_orientation(tmp_path, suffix, orientation):
    picture, exif = Picture(tmp_path / f"a.{suffix}"), PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.new("RGB", SIZE, "red").save(picture.path, exif=exif)
    decoded = picture.read()
    assert picture.size() == decoded.shape[1::-1] == (SIZE[::-1] if orientation == 6 else SIZE)
    preload([picture])
    assert np.array_equal(preloaded[picture], decoded) and decoded[0, 0].argmax() == 0


def test_what_cannot_be_learned_from_is_named(tmp_path):
    PIL.Image.new("I;16", SIZE).save(tmp_path / "deep.png")
    with pytest.raises(ValueError, match=r"deep\.png has more than 8 bits"):
        Picture(tmp_path / "deep.png").size()
    with pytest.raises(ValueError, match=r"a\.jpg is not an image"):
        Picture(write(tmp_path / "a.jpg", "text")).size()
    with pytest.raises(ValueError, match=r"a\.mp4 is not a video"):
        Picture(write(tmp_path / "a.mp4", "text"), 0).size()


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    root = tmp_path_factory.mktemp("clips")
    for name in ("gate", "yard"):
        write_video(root / "mine" / name / "video.mp4", 6)
        write(root / "mine" / name / "gt.txt", "".join(f"{n},1,9,9,20,20\n" for n in range(1, 7)))
    return read_sources(root, [])


def frames(sources):
    return " ".join(f"{one.frame[0][0]}{one.frame[1]}" for one in sources[0].pictures)


def test_part_of_a_clip_can_be_used(clips):
    assert frames(within(clips, ["gate=1-2", "gate=6-99"])) == "g1 g2 g6 y1 y2 y3 y4 y5 y6"
    for span in ("gate=0-2", "gate=3-2", "gate"):
        with pytest.raises(ValueError, match="CLIP=FIRST-LAST"):
            within(clips, [span])
    for span in ("gaet=1-2", "gate=7-9"):
        with pytest.raises(ValueError, match="The clips are: gate, yard"):
            within(clips, [span])


def test_frames_are_thinned_evenly_to_fit_in_memory(clips):
    one = 3 * SIZE[0] * SIZE[1] / 1e9
    assert frames(thinned(clips, 4.5 * one)) == "g1 g4 y1 y4"
    assert thinned(clips, 13 * one) == clips
