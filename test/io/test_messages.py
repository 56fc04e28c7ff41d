"""Messages are checked after a trip through CDR, by a library that is not ROS."""

import struct

import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.geometry import pose_from_rpy
from geo_perception.io.frame_tree import FrameTree
from geo_perception.io.messages import MessageBuilder, stamp_ns
from geo_perception.io.ply import POINT

typesys = pytest.importorskip("rosbags.typesys")

STORE = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
BUILD = MessageBuilder(STORE.types.__getitem__, np.asarray)
HEADER = BUILD.header(1_700_000_000_123_456_789, "rig")


def sent(message):
    return STORE.deserialize_cdr(STORE.serialize_cdr(message, message.__msgtype__), message.__msgtype__)


@pytest.mark.parametrize(
    ("shape", "dtype", "encoding", "step"),
    [((2, 6), "f4", "32FC1", 12), ((2, 6), "u1", "mono8", 3), ((2, 6, 3), "u1", "rgb8", 9)],
)
def test_an_image_holds_its_pixels_and_stamp_even_from_a_strided_view(shape, dtype, encoding, step):
    pixels = np.arange(np.prod(shape), dtype=dtype).reshape(shape)[:, ::2]
    message = sent(BUILD.image(HEADER, pixels))
    assert (message.encoding, message.height, message.width, message.step) == (encoding, 2, 3, step)
    assert bytes(message.data) == pixels.tobytes()
    assert stamp_ns(message) == 1_700_000_000_123_456_789


def test_a_cloud_packs_colour_as_rviz_and_pcl_read_it():
    points = np.zeros(2, POINT)
    points[1] = 1, 2, 3, 0x33, 0x22, 0x11, 0
    message = sent(BUILD.cloud(HEADER, points))
    at = {field.name: message.point_step + field.offset for field in message.fields}
    assert [struct.unpack_from("<f", message.data, at[axis])[0] for axis in "xyz"] == [1, 2, 3]
    assert struct.unpack_from("<I", message.data, at["rgb"]) == (0x112233,)
    assert (message.width, message.row_step) == (2, len(message.data))
    assert sent(BUILD.cloud(HEADER, points[:0])).width == 0


def test_a_scans_angles_reach_its_last_beam():
    message = sent(BUILD.scan(HEADER, np.array([1, np.nan, np.inf, 2]), -0.75 * np.pi, (0.5, 10)))
    assert (message.angle_increment, message.angle_max) == pytest.approx((np.pi / 2, 0.75 * np.pi))
    np.testing.assert_array_equal(message.ranges, [1, np.nan, np.inf, 2])


def test_camera_info_projects_like_its_camera_matrix():
    message = sent(BUILD.camera_info(HEADER, 8, 6, np.array([[5.0, 0, 4], [0, 7, 3], [0, 0, 1]])))
    assert (message.width, message.height) == (8, 6)
    assert message.k.tolist() == [5, 0, 4, 0, 7, 3, 0, 0, 1]
    assert message.p.tolist() == [5, 0, 4, 0, 0, 7, 3, 0, 0, 0, 1, 0]


def link(parent, child, xyz, yaw=0.0):
    return sent(BUILD.transform(BUILD.header(0, parent), child, pose_from_rpy(xyz, (0, 0, yaw))))


def test_a_quarter_turn_is_the_quaternion_that_tf_expects():
    turn = link("a", "b", (0, 0, 0), np.pi / 2).transform.rotation
    assert (turn.x, turn.y, turn.z, turn.w) == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5))


def test_a_frame_tree_joins_frames_through_their_common_ancestor():
    tree = FrameTree()
    tree.add(link("mast", "camera", (1, 0, 0)))
    tree.add(link("base", "wheel", (0, 2, 0)))
    assert tree.lookup("wheel", "camera") is None
    tree.add(link("/base", "mast", (0, 0, 3), np.pi / 2))
    assert tree.lookup("wheel", "/camera") @ (1, 0, 0, 1) == pytest.approx((0, 0, 3, 1))
    with pytest.raises(InputError, match="loop"):
        tree.add(link("camera", "base", (0, 0, 0)))
