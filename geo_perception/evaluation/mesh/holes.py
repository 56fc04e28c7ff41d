"""Patches over the holes of a true surface, where a result is neither right nor wrong."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from geo_perception.arrays import Array
from geo_perception.errors import InputError
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.io.meshes import Mesh

_LARGEST_CAP = 0.6  # of its part's area. A hemisphere's is 0.5, and that over a sheet's outer rim is nearly 1
_SAME_SURFACE = 1e-4  # of the truth's size: above the rounding of a file that was saved again


def capped_holes(truth: Surface) -> Surface | None:
    """A fan from the middle of each loop of open edges, except a sheet's outer rim. None if there is no hole."""
    mesh = truth.mesh.welded()
    count = len(mesh.vertices)
    faces = mesh.faces[(mesh.faces != np.roll(mesh.faces, 1, 1)).all(1)].astype(np.int64)
    edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), 1)
    keys, uses = np.unique(edges @ (count, 1), return_counts=True)
    rim = np.column_stack(np.divmod(keys[uses == 1], count))
    if len(rim) == 0:
        return None
    _, first, loop = np.unique(_components(rim, count)[rim[:, 0]], return_index=True, return_inverse=True)
    middles = np.column_stack([np.bincount(loop, axis) for axis in mesh.vertices[rim].mean(1).T])
    vertices = np.vstack([mesh.vertices, middles / np.bincount(loop)[:, None]])
    fans = np.column_stack([rim, count + loop]).astype(np.int32)
    part = _components(edges, count)
    part_areas = np.bincount(part[mesh.faces[:, 0]], truth.areas)[part[rim[first, 0]]]
    is_hole = np.bincount(loop, Surface(Mesh(vertices, fans)).areas) < _LARGEST_CAP * part_areas
    return Surface(Mesh(vertices, fans[is_hole[loop]])) if is_hole.any() else None


def added_faces(truth: Surface, filled: Mesh) -> Surface | None:
    """The faces of a hole-filled copy that are not on the truth. None if there are none."""
    added = truth.distances(filled.vertices[filled.faces].mean(1)) > _SAME_SURFACE * truth.size
    if filled.is_cloud or np.average(added, weights=Surface(filled).areas + np.finfo(float).tiny) > 0.5:
        raise InputError("most of the filled mesh is not on the truth; expected the truth's own faces, and patches")
    return Surface(Mesh(filled.vertices, filled.faces[added])) if added.any() else None


def _components(edges: Array, count: int) -> Array:
    return connected_components(coo_matrix((np.ones(len(edges), bool), edges.T), (count, count)), directed=False)[1]
