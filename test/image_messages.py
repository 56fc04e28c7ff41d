"""One smooth picture in each ROS encoding, written from the encodings' definitions and with no OpenCV."""

import array

import numpy as np

_ROW, _COLUMN = np.indices((48, 64))
PICTURE = np.stack([220 - 2 * _COLUMN, 40 + 2 * _ROW + _COLUMN, 20 + _ROW], -1).astype(np.uint8)

_ALIASES = {
    "8UC1": "mono8",
    "16UC1": "mono16",
    "8UC3": "bgr8",
    "8UC4": "bgra8",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}
GREY_ENCODINGS = ("mono8", "mono16", "8UC1", "16UC1")

_BT601 = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]) / 255


def image_fields(encoding, padding=0, big_endian=False):
    """The fields of a sensor_msgs/Image. Grey encodings hold the green channel."""
    name = _ALIASES.get(encoding, encoding)
    if name in ("uyvy", "yuyv", "nv12", "nv21"):
        rows = _yuv_rows(name)
    elif name.endswith("16"):
        rows = (_rgb_rows(name[:-2]).astype(int) * 256 + 7).astype(">u2" if big_endian else "<u2").view(np.uint8)
    else:
        rows = _rgb_rows(name[:-1])
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    size = {"height": PICTURE.shape[0], "width": PICTURE.shape[1], "step": rows.shape[1]}
    return {**size, "encoding": encoding, "is_bigendian": int(big_endian), "data": array.array("B", rows.tobytes())}


def _rgb_rows(layout):
    planes = dict(zip("rgb", np.moveaxis(PICTURE, -1, 0), strict=True), a=np.full(_ROW.shape, 255, np.uint8))
    if layout.startswith("bayer_"):
        return np.choose(2 * (_ROW % 2) + _COLUMN % 2, [planes[colour] for colour in layout[-4:]])
    return np.stack([planes[colour] for colour in layout.replace("mono", "g")], -1).reshape(len(PICTURE), -1)


def _yuv_rows(layout):
    y, u, v = np.moveaxis(np.rint(PICTURE @ _BT601.T + (16, 128, 128)).astype(np.uint8), -1, 0)
    if layout.startswith("nv"):
        chroma = np.stack([u, v] if layout == "nv12" else [v, u], -1)[::2, ::2]
        return np.vstack([y, chroma.reshape(len(chroma), -1)])
    chroma = np.stack([u, v], -1)[:, ::2].reshape(y.shape)
    return np.stack([chroma, y] if layout == "uyvy" else [y, chroma], -1).reshape(len(y), -1)
