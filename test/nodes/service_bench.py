"""The `robust_estimator` node as a process, with clients. Importing this skips a test if the service isn't built."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")
pytest.importorskip("geo_perception_interfaces.srv", reason="needs the service: pip install ./interfaces")

from geo_perception_interfaces.srv import EstimateGeometry
from nodes.bench import START_S, Bench
from rclpy.qos import QoSProfile

Request, Response = EstimateGeometry.Request, EstimateGeometry.Response


def request(kind, matches, **fields):
    fields = {"points1": matches.x1, "points2": matches.x2} | fields
    flat = {name: np.ravel(value).astype(float).tolist() if np.ndim(value) else value for name, value in fields.items()}
    return Request(kind=kind, **flat)


class ServiceBench(Bench):
    executable = "robust_estimator"
    _client = None

    def usual_parameters(self):
        return {"threads": 2}

    def connect(self):
        client = self.node.create_client(EstimateGeometry, "estimate_geometry", qos_profile=QoSProfile(depth=100))
        self.until(client.service_is_ready, seconds=START_S)
        return client

    def responses(self, futures):
        self.until(lambda: all(future.done() for future in futures))
        return [future.result() for future in futures]

    def ask(self, question):
        self._client = self._client or self.connect()
        return self.responses([self._client.call_async(question)])[0]
