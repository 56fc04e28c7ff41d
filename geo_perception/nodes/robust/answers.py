"""From an `EstimateGeometry` request to a call of the library, and from its result to a response."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geo_perception_interfaces.srv import EstimateGeometry

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry.transforms import pose_from_matrix
from geo_perception.io.messages import Message
from geo_perception.nodes.builder import BUILD
from geo_perception.nodes.robust.options import ServiceOptions
from geo_perception.robust import Fit, find_essential, find_essential_from_bearings, find_fundamental, find_homography

Request, Response = EstimateGeometry.Request, EstimateGeometry.Response

_KINDS: dict[int, tuple[Callable[..., Fit], int]] = {  # the estimator, and the numbers in one point
    Request.HOMOGRAPHY: (find_homography, 2),
    Request.FUNDAMENTAL: (find_fundamental, 2),
    Request.ESSENTIAL: (find_essential, 2),
    Request.ESSENTIAL_FROM_BEARINGS: (find_essential_from_bearings, 3),
}


def answer(request: Message, options: ServiceOptions) -> Message:
    try:
        return _response(_estimate(request, options))
    except InputError as error:
        return Response(status=Response.BAD_REQUEST, message=str(error))


def _estimate(request: Message, options: ServiceOptions) -> Fit:
    if request.kind not in _KINDS:
        raise InputError(
            f"kind is {request.kind}; expected HOMOGRAPHY, FUNDAMENTAL, ESSENTIAL or ESSENTIAL_FROM_BEARINGS (1 to 4)"
        )
    find, size = _KINDS[request.kind]
    keywords: dict[str, Any] = {"budget_s": request.budget_s or options.budget_s or None}
    if request.threshold:
        keywords["threshold"] = request.threshold
    if request.scores:
        keywords["scores"] = request.scores
    if request.kind == Request.ESSENTIAL:
        keywords["K1"] = _camera(request.camera1, "camera1")
        keywords["K2"] = _camera(request.camera2 or request.camera1, "camera2")
    return find(*_points(request, size, options.max_matches), **keywords)


def _points(request: Message, size: int, max_matches: int) -> list[FloatArray]:
    first, second = len(request.points1), len(request.points2)
    if first != second or first % size:
        raise InputError(f"points1 has {first} numbers and points2 {second}; expected {size} in each for every match")
    if first > size * max_matches:
        raise InputError(f"there are {first // size} matches; the node's max_matches is {max_matches}")
    return [np.asarray(values).reshape(-1, size) for values in (request.points1, request.points2)]


def _camera(values: Any, name: str) -> FloatArray:
    if len(values) != 9:
        raise InputError(f"{name} has {len(values)} numbers; expected the 9 of a camera matrix, by rows")
    return np.asarray(values).reshape(3, 3)


def _response(fit: Fit) -> Message:
    response = Response(status=fit.status.value, message=fit.status.message, seconds=fit.seconds)
    response.inliers.frombytes(fit.inliers.tobytes())
    if fit.model is not None:
        response.found, response.model = True, fit.model.ravel()
    if fit.R is not None and fit.t is not None:
        response.pose = BUILD.transform(BUILD.header(0, ""), "", pose_from_matrix(fit.t, fit.R)).transform
    return response
