"""A tree of boxes over triangles or points, cut along the Z-order curve, and the searches in it."""

import math
from typing import NamedTuple

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.evaluation.mesh.triangles import Vector, dot, kernel, nearest_on_triangle, seen_from, side_vote

_BITS = 21  # for each axis
_STACK = 128  # a level for each bit of a code, and for each halving of equal codes
_LEAF_TRIANGLES, _LEAF_POINTS = 4, 16
_TIE = 1e-9  # squared distances that differ by less than this share are to one point


class Tree(NamedTuple):
    vertices: FloatArray
    elements: Array  # (E, 3) for triangles or (E, 1) for points: rows of `vertices`, in the order of the leaves
    source: Array  # (E,) each element's number in the mesh
    spans: Array  # (M, 2): a leaf's first element and count; or a branch's first child, beside its second, and 0
    boxes: FloatArray  # (M, 6): the low corner, then the high


def build_tree(vertices: FloatArray, faces: Array) -> Tree:
    """Over the faces, or over the vertices if there are none."""
    elements = faces if len(faces) else np.arange(len(vertices), dtype=np.int32)[:, None]
    codes = z_order(vertices, elements)
    source = np.argsort(codes)
    elements = elements.take(source, 0)
    spans = np.empty((2 * len(elements), 2), np.int32)
    spans[0] = 0, len(elements)
    spans = spans[: _split(codes[source], spans, _LEAF_TRIANGLES if len(faces) else _LEAF_POINTS)].copy()
    tree = Tree(vertices, elements, source, spans, np.empty((len(spans), 6)))
    _fit_boxes(vertices, elements, spans, tree.boxes)
    return tree


def z_order(vertices: FloatArray, elements: Array) -> Array:
    """Each element's place along the curve. The grid spans the bulk, so that a stray point can't coarsen it."""
    low, high = np.percentile(vertices[:: len(vertices) // 10_000 + 1], (1, 99), axis=0)
    side = float((high - low).max()) or 1.0
    codes = np.empty(len(elements), np.int64)
    _encode(vertices, elements, low - 4 * side, 2**_BITS / (9 * side), codes)
    return codes


@kernel
def _encode(vertices: Array, elements: Array, origin: Array, cells_per_unit: float, codes: Array) -> None:
    for index in range(len(elements)):
        code = 0
        for axis in range(3):
            total = 0.0
            for corner in range(elements.shape[1]):
                total += vertices[elements[index, corner], axis]
            cell = int(min(max((total / elements.shape[1] - origin[axis]) * cells_per_unit, 0.0), 2.0**_BITS - 1))
            for bit in range(_BITS):
                code |= (cell >> bit & 1) << (3 * bit + axis)
        codes[index] = code


@kernel
def _split(codes: Array, spans: Array, leaf: int) -> int:
    """Cut each span where the highest bit of its sorted codes changes. Returns the number of nodes."""
    node, nodes = 0, 1
    while node < nodes:
        first, count = spans[node, 0], spans[node, 1]
        if count > leaf:
            last, cut = first + count - 1, first + count // 2
            if codes[first] != codes[last]:
                before, cut = first + 0, last
                while cut - before > 1:
                    middle = (before + cut) // 2
                    if codes[middle] ^ codes[first] < codes[middle] ^ codes[last]:
                        before = middle
                    else:
                        cut = middle
            spans[nodes, 0], spans[nodes, 1] = first, cut - first
            spans[nodes + 1, 0], spans[nodes + 1, 1] = cut, last + 1 - cut
            spans[node, 0], spans[node, 1] = nodes, 0
            nodes += 2
        node += 1
    return nodes


@kernel
def _fit_boxes(vertices: Array, elements: Array, spans: Array, boxes: Array) -> None:
    for node in range(len(spans) - 1, -1, -1):
        first, count = spans[node, 0], spans[node, 1]
        for axis in range(3):
            low, high = math.inf, -math.inf
            if count == 0:
                low = min(boxes[first, axis], boxes[first + 1, axis])
                high = max(boxes[first, axis + 3], boxes[first + 1, axis + 3])
            for index in range(first, first + count):
                for corner in range(elements.shape[1]):
                    value = vertices[elements[index, corner], axis]
                    low, high = min(low, value), max(high, value)
            boxes[node, axis], boxes[node, axis + 3] = low, high


@kernel
def _to_box(point: Vector, boxes: Array, node: int) -> float:
    """The squared distance."""
    x = max(max(boxes[node, 0] - point[0], point[0] - boxes[node, 3]), 0.0)
    y = max(max(boxes[node, 1] - point[1], point[1] - boxes[node, 4]), 0.0)
    z = max(max(boxes[node, 2] - point[2], point[2] - boxes[node, 5]), 0.0)
    return x * x + y * y + z * z


@kernel
def find_nearest(
    tree: Tree, points: Array, rows: Array, reach: float, distances: Array, found: Array, weights: Array
) -> None:
    """For these rows of `points`: the distance (negative behind a mesh), the element, and two corners' weights."""
    vertices, elements, source, spans, boxes = tree
    pending, gaps = np.empty(_STACK, np.int32), np.empty(_STACK)
    for row in rows:
        point = points[row, 0], points[row, 1], points[row, 2]
        best, bound, side, winner, best_u, best_v = math.inf, reach**2, 0.0, 0, 0.0, 0.0
        pending[0], gaps[0], depth = 0, 0.0, 1
        while depth > 0:
            depth -= 1
            if gaps[depth] > bound:
                continue
            first, count = spans[pending[depth], 0], spans[pending[depth], 1]
            if count == 0:
                left, right = _to_box(point, boxes, first), _to_box(point, boxes, first + 1)
                nearer = 1 if right < left else 0
                pending[depth], gaps[depth] = first + 1 - nearer, max(left, right)
                pending[depth + 1], gaps[depth + 1] = first + nearer, min(left, right)
                depth += 2
            for index in range(first, first + count):
                a = seen_from(point, vertices, elements[index, 0])
                if elements.shape[1] == 1:
                    if dot(a, a) <= bound:
                        best, bound, winner = dot(a, a), dot(a, a), index
                    continue
                b, c = seen_from(point, vertices, elements[index, 1]), seen_from(point, vertices, elements[index, 2])
                squared, u, v = nearest_on_triangle(a, b, c)
                if squared <= bound:
                    side = side_vote(a, b, c, u, v) + (side if squared >= best * (1 - _TIE) else 0.0)
                    if squared < best:
                        best, bound, winner, best_u, best_v = squared, squared * (1 + _TIE), index, u, v
        distances[row] = -math.sqrt(best) if side < 0 else math.sqrt(best)
        found[row], weights[row, 0], weights[row, 1] = source[winner], best_u, best_v


@kernel
def drop_neighbours(tree: Tree, turns: Array, radius: float, kept: Array) -> None:
    """In turn, each point of a cloud that is still kept drops all others within the radius."""
    vertices, elements, _, spans, boxes = tree
    pending = np.empty(_STACK, np.int32)
    for row in turns:
        if not kept[row]:
            continue
        point = vertices[row, 0], vertices[row, 1], vertices[row, 2]
        pending[0], depth = 0, 1
        while depth > 0:
            depth -= 1
            node = pending[depth]
            if _to_box(point, boxes, node) > radius**2:
                continue
            first, count = spans[node, 0], spans[node, 1]
            if count == 0:
                pending[depth], pending[depth + 1] = first, first + 1
                depth += 2
            for index in range(first, first + count):
                offset = seen_from(point, vertices, elements[index, 0])
                if dot(offset, offset) <= radius**2:
                    kept[elements[index, 0]] = False
        kept[row] = True
