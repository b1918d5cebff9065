"""Labels as their tools export them, and as they go wrong."""

import numpy as np
import pytest
from samples import BOX, SIZE, coco_labels, write, write_coco, write_picture, write_video
from train.data.formats import read_sources
from train.data.labels import is_held_out

YOLO_ROW = "1 0.4375 0.5 0.125 0.3333333333"
CORNERS = 'xtl="60" ytl="40" xbr="80" ybr="80"'


def lay_out(folder, files):
    """A name without content is a picture or a video."""
    for name, content in files.items():
        if content is not None:
            write(folder / name, content)
        else:
            (write_video if name.endswith(".mp4") else write_picture)(folder / name)
    return folder


def read(folder, files):
    [source] = read_sources(lay_out(folder, files), [])
    return source


def boxes(source):
    return [
        (one.frame and one.frame[1], label.category, tuple(np.round(label.box, 2).tolist()))
        for one in source.pictures
        for label in one.labels
    ]


def cvat(body, size=SIZE):
    meta = "<original_size><width>{}</width><height>{}</height></original_size>".format(*size)
    return f"<annotations><version>1.1</version><meta><job/>{meta}</meta>{body}</annotations>"


def cvat_image(shapes, name="a.jpg"):
    return cvat(f'<image id="0" name="{name}" width="160" height="120">{shapes}</image>')


def track(*shapes, attributes='id="0" label="car"'):
    """Each shape is a frame, the box's left side, and whether it is outside."""
    boxes = (
        f'<box frame="{frame}" outside="{gone}" xtl="{x}" ytl="40" xbr="{x + 20}" ybr="80"/>'
        for frame, x, gone in shapes
    )
    return f"<track {attributes}>{''.join(boxes)}</track>"


LAYOUTS = {
    "Ultralytics": {
        "data.yaml": "path: /elsewhere\nnames:\n  0: person\n  1: car # parked\n",
        "train.txt": "images/train/a.jpg",
        "images/train/a.jpg": None,
        "images/train/unlabelled.jpg": None,
        "labels/train/a.txt": YOLO_ROW,
        "labels/train/._a.txt": b"\0\5\26\7",
    },
    "Roboflow": {
        "data.yaml": "nc: 2\nnames: ['person', 'car']",
        "README.roboflow.txt": "Exported",
        "train/images/a_jpg.rf.1f.JPG": None,
        "train/labels/a_jpg.rf.1f.txt": "1 0.375 0.33333333 0.5 0.5 0.4 0.66666667",
    },
    "pose": {
        "data.yml": "kpt_shape: [1, 3]\nnames: [person, car]",
        "images/a.png": None,
        "labels/a.txt": f"{YOLO_ROW} 0.1 0.1 2",
    },
    "Darknet": {
        "obj.names": "person\ncar\n",
        "obj_train_data/a.PNG": None,
        "obj_train_data/a.txt": YOLO_ROW.replace(" ", "\t") + " \n\n",
    },
    "labelImg": {"classes.txt": "person\ncar", "a.jpg": None, "a.txt": YOLO_ROW},
    "CVAT boxes": {
        "annotations.xml": cvat_image(f'<box label="car" {CORNERS}/><tag label="day"/>', "x/a.jpg"),
        "images/x/a.jpg": None,
        "images/y/a.jpg": b"another picture",
    },
    "CVAT outside": {
        "a.xml": cvat_image("".join(f'<box label="car" outside="{n}" {CORNERS}/>' for n in "01")),
        "a.jpg": None,
    },
    "CVAT turned": {
        "a.xml": cvat_image('<box label="car" xtl="50" ytl="50" xbr="90" ybr="70" rotation="90"/>'),
        "a.jpg": None,
    },
    "CVAT polygon": {
        "a.xml": cvat_image('<polygon label="car" points="60,40;80,50;70,80"/>'),
        "a.jpg": None,
    },
    "CVAT ellipse": {
        "a.xml": cvat_image('<ellipse label="car" cx="70" cy="60" rx="10" ry="20"/>'),
        "a.jpg": None,
    },
    "CVAT mask": {
        "a.xml": cvat_image(
            '<mask label="car" rle="0" left="60" top="40" width="20" height="40"/>'
        ),
        "a.jpg": None,
    },
}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_of_photographs_gives_the_box(tmp_path, name, windows):
    def saved(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig") if windows else text

    files = {path: saved(v) if isinstance(v, str) else v for path, v in LAYOUTS[name].items()}
    source = read(tmp_path, files)
    assert boxes(source) == [(None, "car", BOX)] and source.categories == ["car"]
    assert [(one.width, one.height, one.held_out) for one in source.pictures] == [(*SIZE, False)]


def test_yolos_validation_split_is_held_out_and_keeps_its_own_images(tmp_path):
    files = LAYOUTS["Ultralytics"] | {"images/val/a.jpg": None, "labels/val/a.txt": YOLO_ROW}
    found = [(one.picture.path.parent.name, one.held_out) for one in read(tmp_path, files).pictures]
    assert found == [("train", False), ("val", True)]


def test_yolo_labels_of_a_video_keep_their_frames_and_tracks(tmp_path):
    files = {f"labels/train/frame_00000{n}.txt": f"{YOLO_ROW} 7" for n in (0, 5)}
    source = read(tmp_path, files | {"data.yaml": "names: [a, car]", "flight.mp4": None})
    assert boxes(source) == [(1, "car", BOX), (6, "car", BOX)]
    assert [one.picture.frame for one in source.pictures] == [0, 5]
    assert {one.labels[0].track for one in source.pictures} == {"train/7"}


@pytest.mark.parametrize("media", [["a.mp4"], [f"images/frame_00000{n}.PNG" for n in range(8)]])
def test_cvat_tracks_move_between_keyframes_and_stay_until_outside(tmp_path, media):
    car = track((0, 0, 0), (4, 40, 0), (6, 99, 1))
    other = track((1, 7, 0), (2, 7, 1), (5, 9, 0), attributes='id="1" label="Ignore"')
    source = read(tmp_path, {"annotations.xml": cvat(car + other), **dict.fromkeys(media)})
    found = [(frame - 1, name, box[0]) for frame, name, box in boxes(source)]
    cars = [(0, 0), (1, 10), (2, 20), (4, 40), (5, 40)]
    assert [(frame, x) for frame, name, x in found if name == "car"] == cars
    assert [(frame, x) for frame, name, x in found if name == "Ignore"] == [(1, 7), (5, 9), (6, 9)]
    labels = {(label.track, label.ignored) for one in source.pictures for label in one.labels}
    assert labels == {("0", False), ("1", True)} and source.categories == ["car"]


@pytest.mark.parametrize(
    "row",
    [
        "2,1,60,40,20,40",
        "2, 1, 60, 40, 20, 40, 1, 1, 0.9,",
        "2 1 60 40 20 40 0.8 -1 -1",
        "2,1,60,40,20,40,1,12.5,3.1,0",
        "frame;id;x;y;w;h\r\n2;1;60;40;20;40\r\n;;;;;",
    ],
)
def test_mot_rows_of_each_length(tmp_path, row):
    source = read(tmp_path, {"gt.txt": row, "img1/000002.png": None})
    assert boxes(source) == [(2, "pedestrian", BOX)] and not source.pictures[0].labels[0].ignored


def test_mot_classes_have_the_names_that_cvat_gives_them(tmp_path):
    files = {"gt/gt.txt": "2,-1,60,40,20,40,1,2,1\n" * 2, "gt/labels.txt": "person\ndelivery van\n"}
    source = read(tmp_path, files | {f"img1/image{n}.jpg": None for n in (1, 9, 10)})
    assert boxes(source) == [(2, "delivery van", BOX)] * 2
    assert source.pictures[0].picture.path.name == "image9.jpg"


def yolo(row, **others):
    return LAYOUTS["labelImg"] | {"a.txt": f"\n{row}"} | others


def mot(rows):
    return {"gt.txt": rows, "img1/000001.jpg": None}


def xml(text, media="a.jpg"):
    return {"annotations.xml": text, media: None}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (yolo("2 0.5 0.5 0.1 0.1"), r"a\.txt, line 2: class 2 has no name"),
        (yolo("car 0.5 0.5 0.1 0.1"), "expected a number, but found 'car'"),
        (yolo("1 70 60 20 40"), "not pixels"),
        (yolo("1 0,5 0,5 0,1 0,1"), "decimal comma"),
        (yolo("1 0.5 0.5 0.1"), "expected a class, the centre"),
        (yolo("1 0.5 0.5 -0.1 0.1"), "a box cannot be -16 wide"),
        (yolo("1 0.5 nan 0.1 0.1"), "found 'nan'"),
        (yolo(f"{YOLO_ROW} 0.93"), "a sixth number is a track"),
        (yolo(f"{YOLO_ROW} 1\n{YOLO_ROW} 1"), "line 3: track 1 is in this picture twice"),
        (yolo("") | {"a.txt": YOLO_ROW.encode("utf-16")}, r"a\.txt: save it as UTF-8"),
        (yolo("") | {"a.png": None}, r"a could be .*a\.jpg or .*a\.png"),
        (yolo("") | {"labels/b.txt": ""}, "holds no image named b"),
        (yolo("") | {"gt.txt": ""}, "both MOT and YOLO"),
        ({"data.yaml": "names: [a"}, r"data\.yaml: while parsing"),
        ({"data.yaml": "nc: 1"}, "expected `names`"),
        ({"data.yaml": "names: [a]"}, r"no \.txt files"),
        (
            mot("1,1,1,1,9,9,1,1,1\n1,2,1,5,1,9,9,1,1,1"),
            r"gt\.txt, line 2: it has 10 numbers, not 9",
        ),
        (mot("1;1;1,5;1;9;9"), "decimal comma"),
        (mot("0,1,1,1,9,9"), "a frame is a whole number from 1"),
        (mot("2,1,1,1,9,9"), "no image for frame 2"),
        (mot("1,1,1,1,9,9\n" * 2), "identity 1 is on frame 1 twice"),
        (mot("1,1,1,1,9,9,1,2,1") | {"labels.txt": "a"}, "class 2 has no name"),
        ({"gt.txt": "", "a.mp4": b"", "b.MOV": b""}, 'name the labelled one "video"'),
        (xml(cvat("<image")), r"annotations\.xml: it is not XML"),
        (xml("<annotation/>"), "export it as"),
        (xml(cvat_image('<box label="car" xtl="1"/>')), r"image a\.jpg: 'ytl' is missing"),
        (xml(cvat_image("", "b.jpg")), "no image named b"),
        (xml(cvat(track((0, 0, 0)))), "neither the video nor an image named frame_000000"),
        (xml(cvat(track((0, 0, 0)), (320, 240)), "a.mp4"), r"320x240, but .*a\.mp4 is 160x120"),
        (xml(cvat(track((3, 0, 0), (3, 1, 0)))), "track 0, frame 3: it has two shapes"),
        (xml(cvat(track((3, 0, "true")))), "outside is 0 or 1"),
        (xml(cvat("".join(track(attributes=f'task_id="{n}"') for n in "12"))), "several tasks"),
        ({"annotations.json": "{"}, r"annotations\.json: Expecting"),
        ({"annotations.json": "{}"}, "'categories' is missing"),
    ],
)
def test_a_fault_is_named(tmp_path, files, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, files)


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("annotations", {"bbox": [1, 2, 3]}, "a bbox is x, y"),
        ("annotations", {"bbox": [1, 2, -3, 4]}, "a box cannot be"),
        ("annotations", {"category_id": 5}, "category 5 is not among"),
        ("annotations", {"image_id": "1"}, "image_id '1' is not among"),
        ("images", {"file_name": "b.png"}, r"there is no .*b\.png"),
    ],
)
def test_a_fault_in_coco_is_named(tmp_path, part, change, message):
    labels = coco_labels()
    labels[part][0] |= change
    with pytest.raises(ValueError, match=rf"annotations\.json: .*{message}"):
        read_sources(write_coco(tmp_path, labels), [])


def test_a_source_of_one_scene_is_not_held_out(tmp_path):
    labels = coco_labels()
    labels["images"][0]["scene"] = next(filter(is_held_out, map(str, range(999))))
    assert not read_sources(write_coco(tmp_path, labels), [])[0].pictures[0].held_out


def test_sources_of_several_formats_stand_side_by_side(tmp_path, caplog):
    write_coco(tmp_path / "a")
    lay_out(tmp_path / "b", LAYOUTS["Darknet"])
    lay_out(tmp_path / "c/clip", mot("1,1,1,1,9,9"))
    lay_out(tmp_path / "d", {"a.jpg": None})
    assert [source.name for source in read_sources(tmp_path, ["b"])] == ["a", "c"]
    assert "d is left out: it has no labels" in caplog.text
    with pytest.raises(ValueError, match="no source named e"):
        read_sources(tmp_path, ["e"])
