"""From a path to a rig or a camera. The format is told from the content, never from the suffix."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from natsort import natsorted

from geo_perception.errors import InputError
from geo_perception.geometry import Camera, Rig
from geo_perception.geometry.rig import MAX_CAMERAS, MIN_CAMERAS
from geo_perception.io.calibration import basalt, camodocal, kalibr, ocamcalib, omnimvs, opencv, rig_file, woodscape
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import located
from geo_perception.io.calibration.masks import with_masks, with_masks_in_camera_folders
from geo_perception.io.calibration.syntax import parse, read_text

_FORMATS = (kalibr, basalt, omnimvs, camodocal, opencv, woodscape)


def load_rig(path: Path | str, masks: Path | str | None = None) -> Rig:
    """The rig in a calibration file, or in a folder of WoodScape files.

    `<camera>/mask.png` beside the calibration is applied, and then the masks in the folder `masks`.
    """
    path = Path(path)
    with _reading(path):
        calibration = _read_folder(path) if path.is_dir() else _read(path)
        if calibration.frame_from_camera is None or len(calibration.cameras) == 1:
            lack = "only one camera" if len(calibration.cameras) == 1 else "no camera poses"
            raise InputError(
                f"it has {lack}; to make a rig, list each camera's `calibration` file and pose (`position_m`, "
                "`link_rpy_deg`) in a rig file like config/example_rig.yaml"
            )
        rig = Rig.from_poses(calibration.cameras, calibration.frame_from_camera, body_frame=calibration.body_frame)
        rig = with_masks_in_camera_folders(rig, path if path.is_dir() else path.parent)
    if masks is None:
        return rig
    masked = with_masks(rig, masks)
    if masked is rig:
        name = rig.cameras[0].name
        raise InputError(f"{masks} holds no mask for any camera; expected files such as {name}.png or {name}/mask.png")
    return masked


def load_camera(path: Path | str) -> Camera:
    """The camera in a calibration file that holds exactly one."""
    with _reading(Path(path)):
        return _read(Path(path)).only_camera()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    with located(path):
        try:
            yield
        except OSError as error:
            raise InputError(f"it can't be read: {error.strerror}") from None


def _read(path: Path, *, named_by_rig_file: bool = False) -> Calibration:
    text = read_text(path)
    if ocamcalib.recognises(text):
        return ocamcalib.read(text, path)
    document = parse(text)
    if isinstance(document.value, dict):
        for module in _FORMATS:
            if "format_version" not in document and module.recognises(document):
                return module.read(document, path)
        if rig_file.recognises(document):
            return rig_file.read(document, path, _refuse_nesting if named_by_rig_file else _load_named_camera)
    raise InputError(
        "it is not a calibration in a known format; expected Kalibr, Basalt, OmniMVS, OCamCalib, ROS camera_info, "
        "OpenCV, CamOdoCal, WoodScape or a rig file with format_version"
    )


def _load_named_camera(path: Path) -> Camera:
    with _reading(path):
        return _read(path, named_by_rig_file=True).only_camera()


def _refuse_nesting(path: Path) -> Camera:
    raise InputError(f"it names yet another file, {path.name}; name that one in the first rig file instead")


def _read_folder(folder: Path) -> Calibration:
    paths = natsorted((p for p in folder.iterdir() if p.suffix.lower() == ".json" and p.name[0] != "."), key=str)
    if not MIN_CAMERAS <= len(paths) <= MAX_CAMERAS:
        raise InputError(
            f"it is a folder with {len(paths)} JSON files; name the calibration file, "
            "or a folder with one WoodScape JSON per camera"
        )
    cameras, poses = [], []
    for path in paths:
        with _reading(Path(path.name)):
            calibration = _read(path)
            cameras.append(calibration.only_camera())
            if calibration.frame_from_camera is None or not calibration.body_frame:
                raise InputError("it has no pose on the vehicle; expected WoodScape's `extrinsic`")
            poses.append(calibration.frame_from_camera[0])
    order = natsorted(range(len(paths)), key=lambda index: cameras[index].name)
    return Calibration([cameras[index] for index in order], [poses[index] for index in order], body_frame=True)
