"""Triangle meshes and point clouds from PLY, OBJ and STL files."""

import logging
import re
import warnings
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.obj import load_obj
from trimesh.exchange.ply import load_ply
from trimesh.exchange.stl import load_stl
from trimesh.geometry import triangulate_quads

from geo_perception.arrays import Array, FloatArray
from geo_perception.errors import InputError
from geo_perception.io.calibration.fields import located

logger = logging.getLogger(__name__)

MAX_ELEMENTS = 30_000_000  # vertices, or faces
MAX_BINARY_BYTES = 2**30
MAX_TEXT_BYTES = 2**28  # parsing text takes many times its size in memory
MAX_COORDINATE = 1e30  # an area squared must not overflow
_HEADER_BYTES = 2**16
_STL_HEADER_BYTES, _STL_FACE_BYTES = 84, 50


@dataclass(frozen=True, eq=False)
class Mesh:
    """A surface in any unit. With no faces it is a cloud."""

    vertices: FloatArray  # (N, 3)
    faces: Array = field(default_factory=lambda: np.empty((0, 3), np.int32))  # (F, 3), anticlockwise from outside
    confidence: FloatArray | None = None  # (N,)
    normals: FloatArray | None = None  # (N, 3), outwards

    @property
    def is_cloud(self) -> bool:
        return len(self.faces) == 0

    def only(self, kept: Array) -> "Mesh":
        """The vertices under a mask, which must hold every corner of every face."""
        if kept.all():
            return self
        confidence, normals = (None if values is None else values[kept] for values in (self.confidence, self.normals))
        return Mesh(self.vertices[kept], (np.cumsum(kept) - 1)[self.faces], confidence, normals)

    def welded(self) -> "Mesh":
        """The bare geometry, with one vertex for each position."""
        order = np.lexsort(self.vertices.T)
        ordered = self.vertices[order]
        fresh = np.append(True, (ordered[1:] != ordered[:-1]).any(1))
        number = np.empty(len(order), np.int32)
        number[order] = np.cumsum(fresh) - 1
        return Mesh(ordered[fresh], number[self.faces])


def read_mesh(path: Path | str) -> Mesh:
    """Polygons become triangles. Vertices that no face uses are dropped, and so are a cloud's unknown points."""
    path = Path(path)
    with located(path):
        parse = {".ply": _parse_ply, ".obj": _parse_obj, ".stl": _parse_stl}.get(path.suffix.lower())
        if parse is None:
            raise InputError("its suffix is not a mesh's; expected .ply, .obj or .stl")
        if not path.is_file():
            raise InputError("it is not a file" if path.exists() else "there is no such file")
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "string or file could not be read")  # older NumPy only warns
                mesh = parse(path)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, OverflowError, DeprecationWarning) as error:
            reason = "a value is not a number" if "could not be read" in str(error) else str(error)[:100]
            raise InputError(f"it is not valid {path.suffix[1:].upper()} ({reason}); export it again") from None
        if mesh.is_cloud and not (known := np.isfinite(mesh.vertices).all(1)).all():
            logger.warning("%s: left out %d points that are not finite", path, np.count_nonzero(~known))
            mesh = mesh.only(np.asarray(known))
        return checked(mesh)


def checked(mesh: Mesh) -> Mesh:
    """The mesh with float64 vertices that are all in use. Raises InputError if it is not a surface."""
    vertices, faces = np.ascontiguousarray(mesh.vertices, float), np.asarray(mesh.faces)
    if vertices.size == 0:
        raise InputError("it holds no points")
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
        raise InputError(f"its vertices are {vertices.shape} and its faces {faces.shape}; expected three columns each")
    _check_count(max(len(vertices), len(faces)))
    mesh = replace(mesh, vertices=vertices, faces=faces)
    if not mesh.is_cloud:
        if faces.min() < 0 or faces.max() >= len(vertices):
            stray = faces.min() if faces.min() < 0 else faces.max()
            raise InputError(f"a face uses vertex {stray}, but they are numbered 0 to {len(vertices) - 1}")
        mesh = mesh.only(np.bincount(faces.ravel(), minlength=len(vertices)) > 0)
    if not np.abs(mesh.vertices).max() < MAX_COORDINATE:
        raise InputError(f"a vertex is NaN, infinite or beyond {MAX_COORDINATE:g}; remove it")
    return replace(mesh, faces=np.ascontiguousarray(mesh.faces, np.int32))


def _check_count(count: int) -> None:
    if count > MAX_ELEMENTS:
        raise InputError(f"it has {count:,} vertices or faces; the limit is {MAX_ELEMENTS:,}, so thin or crop it")


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_HEADER_BYTES)


def _binary(path: Path) -> bytes:
    if path.stat().st_size > MAX_BINARY_BYTES:
        raise InputError(f"it is larger than {MAX_BINARY_BYTES >> 20} MB; thin or crop it")
    return path.read_bytes()


def _text(path: Path) -> bytes:
    """The lines that are not blank, unindented and with plain line ends."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"it is text and larger than {MAX_TEXT_BYTES >> 20} MB; save it as binary PLY")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is cut short, corrupt or UTF-16; expected a whole binary file, or UTF-8 text")
    return "\n".join(filter(None, map(str.strip, text.replace("\t", " ").split("\n")))).encode() + b"\n"


def _parse_ply(path: Path) -> Mesh:
    header, ended, _ = _head(path).partition(b"end_header")
    if not ended:
        raise InputError("it has no PLY header; expected UTF-8 lines from `ply` to `end_header`")
    counts = {name.decode(): int(count) for name, count in re.findall(rb"[\r\n]\s*element\s+(\w+)\s+(\d+)", header)}
    _check_count(max(counts.values(), default=0))
    if not counts.get("vertex"):
        raise InputError("it holds no points")
    if counts.get("tristrips"):
        raise InputError("its faces are triangle strips; export it with plain triangles")
    if counts.get("face") and not re.search(rb"\svertex_ind(ex|ices)\s", header):
        raise InputError("its faces have no list named `vertex_indices` or `vertex_index`")
    for line in re.findall(rb"[\r\n]\s*(property\s[^\r\n]*)", header):
        if len(line.split()) != (5 if b"list" in line.split()[1:2] else 3):
            raise InputError(f"the header's line {line[:60].decode(errors='replace')!r} is not a type and one name")
    if re.search(rb"format\s+ascii", header):
        content = _text(path)
        rows = content.count(b"\n", content.index(b"end_header")) - 1
        if rows != sum(counts.values()):
            raise InputError(f"it has {rows} rows of data, but its header announces {sum(counts.values())}")
    else:
        content = header.decode(errors="replace").encode() + _binary(path)[len(header) :]
    try:
        loaded = load_ply(BytesIO(content), fix_texture=False, skip_materials=True)
    except ValueError as error:
        if "unexpected length" not in str(error):
            raise
        raise InputError(
            "its length does not match its header: it is cut short, or mixes polygons of several sizes; "
            "export it again with triangles only"
        ) from None
    vertex = loaded["metadata"]["_ply_raw"]["vertex"]
    confidence = np.ravel(vertex["data"]["confidence"]).astype(float) if "confidence" in vertex["properties"] else None
    mesh = replace(_mesh_of(loaded), confidence=confidence, normals=loaded.get("vertex_normals"))
    if len(mesh.faces) < counts.get("face", 0):
        raise InputError("a face has fewer than three corners")
    return mesh


def _parse_obj(path: Path) -> Mesh:
    """Only positions and faces reach the parser, which would split the vertices by material and texture."""
    text = b"\n" + re.sub(rb"#.*", b"", _text(path)).replace(b"\\\n", b" ")
    vertices, faces = (b"".join(re.findall(rb"\n" + key + rb" .*", text)) for key in (b"v", b"f"))
    if not vertices:
        raise InputError("it holds no points; expected lines such as `v 0.1 0.2 0.3`")
    faces = re.sub(rb"/\S*", b"", faces)
    if b"-" in faces and text.rfind(b"\nv ") > text.find(b"\nf "):
        raise InputError("it has several parts whose faces count vertices backwards; export it with absolute indices")
    if re.search(rb" 0\s", faces + b"\n"):
        raise InputError("a face uses vertex 0, but OBJ numbers them from 1")
    if re.search(rb"\nf +\S+(?: +\S+)? *\n", faces + b"\n"):
        raise InputError("a face has fewer than three corners; is the file cut short?")
    return _mesh_of(load_obj(BytesIO(vertices + faces), skip_materials=True))


def _parse_stl(path: Path) -> Mesh:
    announced = int.from_bytes(_head(path)[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    is_binary = path.stat().st_size == _STL_HEADER_BYTES + _STL_FACE_BYTES * announced
    content = _binary(path) if is_binary else _text(path)
    if not is_binary and b"\nendsolid" not in content[content.rfind(b"\n", 0, -1) :].lower():
        raise InputError("it is cut short or not STL; expected `endsolid` on its last line")
    return _mesh_of(load_stl(BytesIO(content))).welded()


def _mesh_of(loaded: dict[str, Any]) -> Mesh:
    """All the parts that a trimesh loader found, as one."""
    vertices: list[Array] = []
    faces = [np.empty((0, 3), np.int32)]
    for part in loaded["geometry"].values() if "geometry" in loaded else [loaded]:
        if part.get("faces") is not None:
            faces.append(triangulate_quads(part["faces"]).reshape(-1, 3) + sum(map(len, vertices)))
        vertices.append(part["vertices"])
    if not vertices:
        raise InputError("it holds no points")
    return Mesh(np.concatenate(vertices).astype(float), np.concatenate(faces))
