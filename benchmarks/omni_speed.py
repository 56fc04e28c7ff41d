"""Times the rig pipeline through Python, the command and the node, on small and large images. Needs the `ros` extra."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
import rclpy
from sensor_msgs.msg import Image

from geo_perception.arrays import Array
from geo_perception.geometry import Rig
from geo_perception.io import save_rig
from geo_perception.io.images import write_image
from geo_perception.nodes.builder import BUILD
from geo_perception.nodes.omni.options import NodeOptions
from geo_perception.nodes.omni.outputs import Products
from geo_perception.omni import OmniDepth
from geo_perception.scenes import demo_rig, render_rig

SIZES = ((800, 768), (1600, 1532))
PROFILE = Path(__file__).resolve().parents[1] / "config" / "fastdds_images_localhost.xml"


def rendered(cameras: int, width: int, height: int) -> tuple[Rig, list[Array]]:
    """A colour frame from a sensor that crops the lens's circle a little."""
    square = demo_rig(width, cameras)
    images = [cv2.resize(image, (width, width))[:height] for image in render_rig(demo_rig(640, cameras), 5).images]
    return replace(square, cameras=tuple(replace(camera, height=height) for camera in square.cameras)), images


def median_ms(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times[1:]))


def time_python(rig: Rig, images: list[Array], options: dict[str, Any], runs: int) -> dict[str, float]:
    estimator = OmniDepth(rig, **options)
    products, runner, network_s = Products(estimator, NodeOptions()), estimator._runner, []

    def timed_runner(*inputs: Any) -> Array:
        started = time.perf_counter()
        output = runner(*inputs)
        network_s.append(time.perf_counter() - started)
        return output

    def to_messages() -> None:
        for make in products.makers(estimator(images), 1).values():
            make()

    frame_ms = median_ms(lambda: estimator(images), runs)
    estimator._runner = timed_runner
    around_ms = median_ms(to_messages, runs) - 1000 * float(np.median(network_s[1:]))
    return {"frame": frame_ms, "around": around_ms, "mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def time_command(folder: Path, rig: Rig, images: list[Array], flags: list[str], runs: int) -> tuple[float, float]:
    """Seconds for a whole run on one frame of PNG files, and milliseconds for each further frame."""
    line = [sys.executable, "-m", "geo_perception.cli", "omni", folder / "in", "--calibration", folder / "rig.yaml"]
    seconds = []
    for frames in (1, runs + 1):
        for camera, image in zip(rig.cameras, images, strict=True):
            write_image(first := folder / "in" / camera.name / "0.png", image)
            for k in range(1, frames):
                os.link(first, first.with_stem(str(k)))
        started = time.perf_counter()
        subprocess.run([*line, "--out", folder / "out", *flags], check=True, capture_output=True)
        seconds.append(time.perf_counter() - started)
    return seconds[0], 1000 * (seconds[1] - seconds[0]) / runs


def time_node(folder: Path, images: list[Array], options: dict[str, Any], runs: int) -> float:
    """Milliseconds from publishing the first image of a set to receiving its range."""
    parameters = [w for k, v in {**options, "calibration": folder / "rig.yaml"}.items() for w in ("-p", f"{k}:={v}")]
    line = [sys.executable, "-m", "geo_perception.nodes.omni_depth", "--ros-args", *parameters]
    client, heard = rclpy.create_node("benchmark"), []
    listener = client.create_subscription(Image, "omni/range", heard.append, 1)
    cameras = [client.create_publisher(Image, f"cam{k}/image_raw", 1) for k in range(len(images))]
    messages = [BUILD.image(BUILD.header(0, f"cam{k}"), image) for k, image in enumerate(images)]

    def round_trip() -> bool:
        heard.clear()
        stamp, deadline = client.get_clock().now().to_msg(), time.monotonic() + 5
        for camera, message in zip(cameras, messages, strict=True):
            message.header.stamp = stamp
            camera.publish(message)
        while not heard and time.monotonic() < deadline:
            rclpy.spin_once(client, timeout_sec=0.1)
        return bool(heard)

    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as node:
        try:
            if not any(round_trip() for _ in range(24)):
                raise click.ClickException(f"nothing came on {listener.topic_name}")
            return median_ms(round_trip, runs)
        finally:
            node.terminate()
            client.destroy_node()


@click.command(context_settings={"show_default": True})
@click.option("--peer-seconds", type=float, required=True, help="RomniStereo-4's time a frame on this machine")
@click.option("--backend", default="auto")
@click.option("--cameras", default=4)
@click.option("--runs", default=20)
def main(peer_seconds: float, backend: str, cameras: int, runs: int) -> None:
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", FASTRTPS_DEFAULT_PROFILES_FILE=str(PROFILE))
    rclpy.init(args=[])
    print("| Preset | Images | Python, ms | x peer | Around, ms | MB | Node, ms | Command, ms | First frame, s |")
    print("| --- " * 9 + "|")
    for width, height in SIZES:
        rig, images = rendered(cameras, width, height)
        for preset in ("quality", "fast"):
            options = {"preset": preset, "backend": backend}
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:  # for its own peak memory
                own = fresh.submit(time_python, rig, images, options, runs).result()
            with tempfile.TemporaryDirectory() as name:
                save_rig(rig, Path(name, "rig.yaml"))
                flags = [f"--{key}={value}" for key, value in options.items()]
                first_s, further_ms = time_command(Path(name), rig, images, flags, runs)
                node_ms = time_node(Path(name), images, options, runs)
            print(
                f"| {preset} | {width}x{height} | {own['frame']:.0f} | {1000 * peer_seconds / own['frame']:.1f} | "
                f"{own['around']:.1f} | {own['mb']:.0f} | {node_ms:.0f} | {further_ms:.0f} | {first_s:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
