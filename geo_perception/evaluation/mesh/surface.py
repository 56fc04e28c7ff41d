"""A mesh or cloud that can be sampled, and measured against."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from geo_perception.arrays import Array, FloatArray
from geo_perception.evaluation.mesh.tree import Tree, build_tree, find_nearest, z_order
from geo_perception.io.meshes import Mesh
from geo_perception.scenes.devices import thread_count

SKETCH_POINTS = 20_000
_BATCH = 16_384  # points for a thread at a time
_NEIGHBOURS = 12  # that give a cloud's normal and density
_GAP_PROBES = 2000
_STRAY_PCT = 0.5  # at each end of each axis, left out of a surface's size


@dataclass(frozen=True, eq=False)
class Places:
    """Points on a surface."""

    element: Array  # (N,) a face, or a cloud's point
    weights: FloatArray  # (N, 2) of a face's second and third corners


class Surface:
    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh

    @cached_property
    def tree(self) -> Tree:
        return build_tree(self.mesh.vertices, self.mesh.faces)

    @cached_property
    def areas(self) -> FloatArray:
        return np.linalg.norm(self._face_normals(self.mesh.faces), axis=1) / 2

    @cached_property
    def sketch(self) -> FloatArray:
        """A few points from all over, in random order."""
        return np.random.default_rng(0).permutation(self.points(self.sample(SKETCH_POINTS)))

    @cached_property
    def centre(self) -> FloatArray:
        return self._bulk.mean(0)

    @cached_property
    def size(self) -> float:
        """The diagonal of the box around all but stray parts."""
        return float(np.linalg.norm(self._bulk[1] - self._bulk[0]))

    @cached_property
    def axes(self) -> FloatArray:
        """The principal directions as a rotation's rows, from the longest to the thinnest."""
        axes = np.linalg.eigh(np.cov(self.sketch.clip(*self._bulk).T, bias=True))[1].T[::-1]
        return axes * np.sign(np.linalg.det(axes))

    @cached_property
    def gap(self) -> float:
        """The spacing of a square grid that is as dense as this cloud typically is."""
        count = min(_NEIGHBOURS, len(self.mesh.vertices))
        reach = self._neighbours.query(self.sketch[:_GAP_PROBES], [count])[0]
        return float(np.median(reach) * np.sqrt(np.pi / count))

    def sample(self, count: int) -> Places:
        """That many places, one in each equal share of the area; or up to that many of a cloud's points."""
        random = np.random.default_rng(0)
        if self.mesh.is_cloud:
            total = len(self.mesh.vertices)
            element = np.arange(total) if count >= total else random.choice(total, count, replace=False)
            return Places(element, np.zeros((len(element), 2)))
        running = np.cumsum(self.areas)
        element = np.searchsorted(running, (np.arange(count) + random.random(count)) * (running[-1] / count))
        weights = random.random((count, 2))
        return Places(element.clip(max=len(running) - 1), np.where(weights.sum(1)[:, None] > 1, 1 - weights, weights))

    def nearest(self, points: FloatArray, reach: float = np.inf) -> tuple[FloatArray, Places]:
        """Exact distances, and where they end. They are negative behind a face, or behind a cloud's own normal.

        The search gives up at `reach`, with an infinite distance.
        """
        points, tree, count = np.ascontiguousarray(points, float), self.tree, len(points)
        distances, places = np.empty(count), Places(np.empty(count, np.intp), np.empty((count, 2)))
        if count == 0:
            return distances, places
        # Neighbours in turn find the tree in the CPU's cache.
        rows = np.argsort(z_order(points, np.arange(count, dtype=np.int32)[:, None]))

        def search(start: int) -> None:
            batch = rows[start : start + _BATCH]
            find_nearest(tree, points, batch, float(reach), distances, places.element, places.weights)

        with ThreadPoolExecutor(thread_count()) as pool:
            list(pool.map(search, range(0, count, _BATCH)))
        if self.mesh.is_cloud and self.mesh.normals is not None:
            distances[((points - self.points(places)) * self.mesh.normals[places.element]).sum(1) < 0] *= -1
        return distances, places

    def distances(self, points: FloatArray) -> FloatArray:
        return np.abs(self.nearest(points)[0])

    def share_within(self, points: FloatArray, reach: float) -> float:
        """The share of the points that are nearer than `reach`."""
        return float(np.mean(np.abs(self.nearest(points, reach)[0]) < reach))

    def blend(self, values: FloatArray, places: Places) -> FloatArray:
        """Values at the vertices, (V,) or (V, C), interpolated to these places."""
        if self.mesh.is_cloud:
            return values.take(places.element, 0)
        a, b, c = (values.take(corner, 0).T for corner in self.mesh.faces.take(places.element, 0).T)
        return (a + places.weights[:, 0] * (b - a) + places.weights[:, 1] * (c - a)).T

    def points(self, places: Places) -> FloatArray:
        return self.blend(self.mesh.vertices, places)

    def normals(self, places: Places) -> FloatArray:
        """Unit vectors across the surface, to either side. A cloud's are fitted to each point's neighbours."""
        if self.mesh.is_cloud:
            count = min(_NEIGHBOURS, len(self.mesh.vertices))
            around = self.mesh.vertices[self._neighbours.query(self.points(places), range(1, count + 1))[1]]
            around = around - around.mean(1, keepdims=True)
            return np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][..., 0]
        normals = self._face_normals(self.mesh.faces[places.element])
        return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(np.finfo(float).tiny)

    @cached_property
    def _neighbours(self) -> KDTree:
        return KDTree(self.mesh.vertices, balanced_tree=False)

    @cached_property
    def _bulk(self) -> FloatArray:
        return np.percentile(self.sketch, (_STRAY_PCT, 100 - _STRAY_PCT), axis=0)

    def _face_normals(self, faces: Array) -> FloatArray:
        a, b, c = (self.mesh.vertices.take(corner, 0) for corner in faces.T)
        return np.cross(b - a, c - a)
