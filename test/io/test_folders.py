import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import Camera, KannalaBrandt, Rig, pose_from_rpy
from geo_perception.io.folders import rig_frames

T = 1_700_000_000_000_000_000
MS = 1_000_000


@pytest.fixture
def frames(tmp_path):
    """Make these files, and list the frames of a two-camera rig as (name, first path, second path)."""

    def frames(files, names=("cam0", "cam1")):
        for file in files.split():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).touch()
        cameras = [Camera(name, KannalaBrandt(30, 30, 50, 50), 100, 100) for name in names]
        rig = Rig.from_poses(cameras, [pose_from_rpy([x, 0, 0], [0, 0, 0]) for x in (0, 0.1)], body_frame=False)
        found = rig_frames(tmp_path, rig)
        return [(frame.name, *(p and p.relative_to(tmp_path).as_posix() for p in frame.paths)) for frame in found]

    return frames


def test_a_missing_file_leaves_a_gap_and_shifts_nothing(frames):
    assert frames("cam0/1.png cam0/10.png cam1/2.png cam1/10.JPG") == [
        ("1", "cam0/1.png", None),
        ("2", None, "cam1/2.png"),
        ("10", "cam0/10.png", "cam1/10.JPG"),
    ]


def test_whatever_is_not_a_frame_is_ignored(frames):
    strays = "a/mask.png a/a_mask.png a/._1.png a/notes.txt a/preview.png frame0/x.npz .cache/1.png masks/a.png top.png"
    assert frames(f"a/1.png b/1.png b/mask.png {strays}") == [("1", "a/1.png", "b/1.png")]


@pytest.mark.parametrize(
    ("first", "second", "others", "names"),
    [
        ("Right/1.png", "left/1.png", "depth/1.png", ("right", "left")),
        ("view2/1.png", "view10/1.png", "", ("cam0", "cam1")),
        ("cam1/1.png", "cam2/1.png", "", ("cam0", "cam1")),
        ("cam0/data/1.png", "cam1/data/1.png", "cam0/data.csv imu0/data.csv", ("cam0", "cam1")),
        ("cam0/cam0_0001.png", "cam1/cam1_0001.png", "", ("cam0", "cam1")),
        ("FV/00164_FV.png", "RV/00164_RV.png", "", ("FV", "RV")),
        ("0/0_7.png", "1/1_7.png", "", ("cam0", "cam1")),
        ("cam0/left007.png", "cam1/right7.png", "", ("cam0", "cam1")),
        ("cam0/front.png", "cam1/back.png", "", ("cam0", "cam1")),
        (f"cam0/{T}.png", f"cam1/{T + MS}.png", "", ("cam0", "cam1")),
        ("cam0/1700000000_999000000.png", "cam1/1700000001_001000000.png", "", ("cam0", "cam1")),
    ],
)
def test_usual_layouts_pair_up(frames, first, second, others, names):
    assert [frame[1:] for frame in frames(f"{first} {second} {others}", names)] == [(first, second)]


def test_stamps_that_differ_slightly_pair_up_around_a_gap(frames):
    first = [f"cam0/{T + ms * MS}.png" for ms in (0, 33, 66, 100)]
    second = [f"cam1/{T + ms * MS}.png" for ms in (2, 66, 97)]
    found = frames(" ".join(first + second))
    assert [frame[1:] for frame in found] == list(zip(first, [second[0], None, *second[1:]], strict=True))
    assert found[3][0] == str(T + 100 * MS)


def test_seconds_are_ordered_by_value(frames):
    assert [frame[0] for frame in frames("cam0/1.5.png cam0/1.25.png cam1/1.5.png")] == ["1.25", "1.5"]


def test_a_named_camera_with_no_images_is_missing_from_every_frame(frames):
    assert frames("cam0/1.png cam1/notes.txt") == [("1", "cam0/1.png", None)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("cam0/1.png", "1 sub-folders.*2 cameras"),
        ("a/1.png b/1.png c/1.png", "3 sub-folders"),
        ("cam0/a.txt cam1/a.txt", "no images"),
        ("cam0/1.png cam0/1.jpg cam1/1.png", "same frame"),
        ("cam0/1.png cam0/2.png cam1/3.png cam1/4.png", "matches"),
        ("cam0/1.0.png cam0/1.1.png cam1/1.05.png cam1/1.15.png", "matches"),
        (f"cam0/{T}.png cam1/{T + 500 * MS}.png", "matches"),
    ],
)
def test_an_ambiguous_folder_is_refused(frames, files, cause):
    with pytest.raises(InputError, match=cause):
        frames(files)


def test_a_folder_named_for_one_camera_is_never_given_to_another(frames):
    with pytest.raises(InputError, match="name them front, rear"):
        frames("back/1.png front/1.png", ("front", "rear"))
