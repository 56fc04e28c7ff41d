"""Coloured point clouds as binary PLY."""

from pathlib import Path

import numpy as np

from geo_perception.arrays import Array
from geo_perception.atomic import atomic_write

# The same 16 bytes are a PLY vertex and a PointCloud2 point, whose `rgb` float overlays the last four.
# The spare byte stays 0: an alpha of 255 would make that float NaN for half of all colours.
POINT = np.dtype([(axis, "<f4") for axis in "xyz"] + [(byte, "u1") for byte in ("blue", "green", "red", "spare")])

_PROPERTIES = "".join(f"property {'float' if POINT[n].kind == 'f' else 'uchar'} {n}\n" for n in POINT.names or ())


def write_cloud(path: Path, cloud: Array) -> None:
    """Write an array of `POINT`; `path` is replaced whole or not at all."""
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(cloud)}\n{_PROPERTIES}end_header\n"
    with atomic_write(path) as stream:
        stream.write(header.encode())
        stream.write(np.ascontiguousarray(cloud, POINT).data)
