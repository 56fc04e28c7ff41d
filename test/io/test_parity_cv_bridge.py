"""On clean input we give the pixels that cv_bridge gives."""

import cv2
import numpy as np
import pytest
from image_messages import GREY_ENCODINGS, PICTURE, image_fields

from geo_perception.io.decoding import decode_image

cv_bridge = pytest.importorskip("cv_bridge", reason="cv_bridge comes with a system ROS")
Image = pytest.importorskip("sensor_msgs.msg").Image

LAYOUTS = ("mono", "rgb", "bgr", "rgba", "bgra", "bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg")


@pytest.mark.parametrize("encoding", [*(f"{layout}{bits}" for layout in LAYOUTS for bits in (8, 16)), "yuv422"])
def test_raw_images_have_cv_bridges_pixels(encoding):
    message = Image(**image_fields(encoding))
    theirs = cv_bridge.CvBridge().imgmsg_to_cv2(message, "mono8" if encoding in GREY_ENCODINGS else "rgb8")
    # From 16 bits they divide by 257 and round, while we drop the low byte.
    np.testing.assert_allclose(decode_image(message).astype(int), theirs, atol=encoding.endswith("16"), rtol=0)


@pytest.mark.parametrize("codec", ["jpg", "png"])
def test_compressed_images_have_cv_bridges_pixels(codec):
    bridge = cv_bridge.CvBridge()
    message = bridge.cv2_to_compressed_imgmsg(cv2.cvtColor(PICTURE, cv2.COLOR_RGB2BGR), codec)
    np.testing.assert_array_equal(decode_image(message), bridge.compressed_imgmsg_to_cv2(message, "rgb8"))
