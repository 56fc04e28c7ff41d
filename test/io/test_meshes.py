import numpy as np
import pytest
import trimesh
from shapes import pebble, save

from geo_perception.errors import InputError
from geo_perception.io.meshes import MAX_TEXT_BYTES, read_mesh
from geo_perception.io.ply import POINT, write_cloud

HEADER = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(f"property float {name}\n" for name in "xyz")
FACES = "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
PLY = HEADER + FACES + "0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3\n"
CORNERS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"


def read(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return read_mesh(folder / name)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.ply", {}),
        ("a.ply", {"encoding": "ascii"}),
        ("a.obj", {}),
        ("A.STL", {}),
        ("a.stl", {"file_type": "stl_ascii"}),
    ],
)
def test_every_format_gives_the_same_triangles_and_a_cut_file_is_refused(tmp_path, name, settings):
    mesh = pebble(1)
    path = save(tmp_path / name, mesh, **settings)
    found = read_mesh(path)
    assert len(found.vertices) == len(mesh.vertices)
    assert np.allclose(found.vertices[found.faces], mesh.vertices[mesh.faces], atol=1e-6)
    path.write_bytes(path.read_bytes().rstrip()[: -6 if name == "a.obj" else -60])
    with pytest.raises(InputError, match=name):
        read_mesh(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ply", PLY),
        ("a.ply", "\ufeff" + PLY.replace("\n", " \r\n\r\n")),
        ("a.obj", CORNERS + "v 9 9 9\nf 1 2 3 4"),
        ("a.obj", CORNERS + "f -4 -3 -2 -1\n"),
        ("a.obj", "\ufeff  " + CORNERS.replace(" ", "\t") + "f 1 2 \\\r\n3 4 # a square\r\n"),
        ("a.obj", "mtllib no.mtl\n" + CORNERS + "vt 0 0\nusemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 1//1 3//1 4//1\n"),
    ],
)
def test_a_square_is_read_however_it_is_written(tmp_path, name, text):
    mesh = read(tmp_path, name, text)
    assert (len(mesh.vertices), len(mesh.faces)) == (4, 2)
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).area == 1


def test_confidence_stays_with_its_vertex(tmp_path):
    text = HEADER + "property float confidence\n" + FACES + "9 9 9 1\n1 0 0 0.5\n1 1 0 0.25\n0 1 0 0\n3 1 2 3\n"
    assert read(tmp_path, "a.ply", text).confidence.tolist() == [0.5, 0.25, 0]


def test_our_own_clouds_are_read_without_their_unknown_points(tmp_path):
    cloud = np.zeros(3, POINT)
    cloud["x"] = 1, np.nan, 2
    write_cloud(tmp_path / "a.ply", cloud)
    assert read_mesh(tmp_path / "a.ply").vertices.tolist() == [[1, 0, 0], [2, 0, 0]]
    assert read(tmp_path, "a.obj", CORNERS).is_cloud


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.glb", "x", "expected .ply, .obj or .stl"),
        ("a.ply", "", "empty"),
        ("a.ply", CORNERS, "no PLY header"),
        ("a.ply", PLY.replace("vertex 4", "vertex 4000000000"), "the limit is 30,000,000"),
        ("a.ply", PLY.replace("2 3\n", "2 7\n"), "uses vertex 7"),
        ("a.ply", PLY.replace("1 1 0", "1 nan 0"), "NaN"),
        ("a.ply", PLY.replace("1 1 0", "1 0,5 0"), "not a number"),
        ("a.ply", PLY.replace("1 1 0", "1 1"), "a.ply"),
        ("a.ply", PLY.replace("vertex_indices", "corners"), "no list named"),
        ("a.ply", PLY.replace("float z", "float z up"), "'property float z up' is not a type and one name"),
        ("a.obj", "# nothing", "no points"),
        ("a.obj", CORNERS + "f 0 1 2", "from 1"),
        ("a.obj", CORNERS + "f 1 2 9", "a.obj"),
        ("a.obj", CORNERS + "v 1 2\n", "a.obj"),
        ("a.obj", 2 * (CORNERS + "f -3 -2 -1\n"), "absolute indices"),
        ("a.stl", "solid a\nendsolid a\n", "no points"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(tmp_path, name, text)
    assert "\n" not in str(refusal.value)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.obj").open("wb") as stream:
        stream.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="save it as binary PLY"):
        read_mesh(tmp_path / "a.obj")
