"""Small data sets rendered in the layout of OmniMVS's downloads, without the loader's or the package's geometry."""

import numpy as np
import yaml
from PIL import Image

from geo_perception.scenes.raycast import cast

RADIUS_M, MIN_DEPTH_M = 0.2, 0.5
HALF_FIELD = np.radians(110)


def to_world(right_down_forward):
    right, down, forward = np.moveaxis(np.asarray(right_down_forward, float), -1, 0)
    return np.stack([forward, -right, -down], -1)


def truth_rays(width, band_deg):
    """The first and last rows lie on the band's limits, and the middle column looks along z."""
    height = width * band_deg // 180
    right, down = np.meshgrid(
        np.radians(360 * np.arange(width) / width - 180), np.radians(np.linspace(-band_deg, band_deg, height))
    )
    return to_world(np.stack([np.cos(down) * np.sin(right), np.sin(down), np.cos(down) * np.cos(right)], -1))


def write_truth(path, inverse):
    """A half-size colour preview, and then the floats."""
    preview = Image.fromarray((inverse[::2, ::2] * 120).clip(0, 255).astype(np.uint8)).convert("RGB")
    path.parent.mkdir(parents=True, exist_ok=True)
    floats = Image.fromarray(inverse.astype(np.float32))
    preview.save(path, save_all=True, append_images=[floats], compression="tiff_adobe_deflate")


def write_dataset(folder, scenes, *, size=32, width=160, band_deg=90, centre=(0, 0, 0)):
    """`scenes` maps frame numbers to scenes. The truth is seen from their origin, the cameras ring `centre`."""
    focal, middle = size / 4.2, (size - 1) / 2
    curve = (focal + 0.48 * size / np.tan(-HALF_FIELD)) / (0.48 * size) ** 2
    right, down = np.meshgrid(np.arange(size) - middle, np.arange(size) - middle)
    rays = np.stack([right, down, focal - curve * (right**2 + down**2)], -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    rays[rays[..., 2] < np.cos(HALF_FIELD)] = np.nan
    cameras, lights = [], {}
    for k in range(4):
        cos, sin = np.cos(k * np.pi / 2), np.sin(k * np.pi / 2)
        turn, position = (
            np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]),
            RADIUS_M * np.array([sin, 0, cos]) + centre,
        )
        lens = {"poly": [3, -focal, 0, float(curve)], "center": [middle, middle], "affine": [1, 0, 0], "max_fov": 220}
        pose = [0, k * np.pi / 2, 0, *position.tolist()]
        cameras.append({"cam_id": k + 1, "img_dir": f"cam{k + 1}", **lens, "image_size": [size, size], "pose": pose})
        (folder / f"cam{k + 1}").mkdir(parents=True)
        for number, scene in scenes.items():
            lights[k + 1, number] = cast(scene, to_world(position), to_world(rays @ turn.T))[0].mean(2)
    for (camera, number), light in lights.items():
        grey = 255 * (0.25 * light / lights[1, number].mean()).clip(0, 1) ** 0.45
        Image.fromarray(grey.astype(np.uint8)).save(folder / f"cam{camera}" / f"{number:04d}.png")
    for number, scene in scenes.items():
        range_m = cast(scene, np.zeros(3), truth_rays(width, band_deg), shaded=False)[1]
        write_truth(folder / f"omnidepth_gt_{width}" / f"{number:05d}.tiff", 1 / range_m)
    config = {"config": {"omnimvs_sweep_min_depth": MIN_DEPTH_M}, "dataset": {"img_fmt": "cam%d/%04d.png"}}
    (folder / "config.yaml").write_text(yaml.safe_dump({**config, "cameras": cameras}, default_flow_style=None))
    return folder
