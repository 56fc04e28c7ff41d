import struct

import numpy as np

from geo_perception.io.ply import POINT, write_cloud


def read_vertices(path):
    """A reader that knows only the PLY format."""
    header, body = path.read_bytes().split(b"end_header\n", 1)
    magic, encoding, element, *properties = (line.split() for line in header.decode().splitlines())
    assert (magic, encoding) == (["ply"], ["format", "binary_little_endian", "1.0"])
    layout = "<" + "".join({"float": "f", "uchar": "B"}[kind] for _, kind, _ in properties)
    names = [name for *_, name in properties]
    vertices = [dict(zip(names, values, strict=True)) for values in struct.iter_unpack(layout, body)]
    assert element == ["element", "vertex", str(len(vertices))]
    return vertices


def test_a_cloud_reads_back_even_when_it_is_a_strided_view(tmp_path):
    cloud = np.zeros(4, POINT)
    cloud["x"], cloud["z"], cloud["red"] = [1, 2, 3, 4], -0.5, 200
    write_cloud(tmp_path / "new" / "cloud.ply", cloud[::2])
    vertices = read_vertices(tmp_path / "new" / "cloud.ply")
    assert [(v["x"], v["z"], v["red"], v["blue"]) for v in vertices] == [(1, -0.5, 200, 0), (3, -0.5, 200, 0)]


def test_an_empty_cloud_is_a_valid_file(tmp_path):
    write_cloud(tmp_path / "cloud.ply", np.zeros(0, POINT))
    assert read_vertices(tmp_path / "cloud.ply") == []
