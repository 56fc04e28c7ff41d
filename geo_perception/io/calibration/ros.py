"""sensor_msgs/CameraInfo, or anything with its fields. Its YAML file is read as OpenCV's."""

from dataclasses import replace
from typing import Any

from geo_perception.geometry import Camera
from geo_perception.io.calibration.fields import Field, located
from geo_perception.io.calibration.opencv import IS_FISHEYE, lens_from_matrix


def camera_from_info(name: str, msg: Any) -> Camera:
    """The camera of the images that come with this message: cropped to its ROI, then binned."""
    ros1 = hasattr(msg, "K")
    matrix, coefficients = ([float(x) for x in values] for values in ((msg.K, msg.D) if ros1 else (msg.k, msg.d)))
    with located(f"the camera_info of {name}"):
        plain = matrix[0] == 0 or not (msg.distortion_model or any(coefficients))
        fisheye = not plain and Field(msg.distortion_model, "distortion_model").choice(IS_FISHEYE)
        lens = lens_from_matrix(matrix, coefficients, fisheye=fisheye)
        lens = replace(lens, cx=lens.cx - msg.roi.x_offset, cy=lens.cy - msg.roi.y_offset)
        width, height = int(msg.roi.width or msg.width), int(msg.roi.height or msg.height)
        across, down = int(msg.binning_x or 1), int(msg.binning_y or 1)
        return Camera(name, lens.scaled(1 / across, 1 / down), width // across, height // down)
