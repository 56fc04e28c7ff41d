"""Surfaces with known geometry, files of them, and photographs of a painted one."""

import numpy as np
import trimesh
from PIL import Image

from geo_perception.io.meshes import Mesh


def mesh_of(shape):
    return Mesh(np.array(shape.vertices), np.array(shape.faces, np.int32))


def sphere(radius=1.0, subdivisions=3):
    return mesh_of(trimesh.creation.icosphere(subdivisions, radius))


def sheet(width=1.0, height=0.0, cells=1):
    """The rectangle from (0, 0) to (width, 1) at a height, facing up."""
    x, y = np.meshgrid(np.linspace(0, width, cells + 1), np.linspace(0, 1, cells + 1))
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, 1, cells + 2, 0, cells + 2, cells + 1])).reshape(-1, 3)
    return Mesh(np.column_stack([x.ravel(), y.ravel(), np.full(x.size, height)]), faces.astype(np.int32))


def pebble(subdivisions=3):
    """About 2 long, and with no symmetry."""
    ball = sphere(1, subdivisions)
    x, y, z = ball.vertices.T
    radius = 1 + 0.2 * np.sin(3 * x + 1) * np.cos(2 * y + 0.5) + 0.15 * np.sin(4 * z + 2 * x + y)
    return Mesh(ball.vertices * radius[:, None] * (1, 0.7, 0.5), ball.faces)


def transformed(mesh, matrix):
    return Mesh(trimesh.transform_points(mesh.vertices, matrix), mesh.faces)


def save(path, mesh, **settings):
    shape = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False) if len(mesh.faces) else None
    (trimesh.PointCloud(mesh.vertices) if shape is None else shape).export(path, **settings)
    return path


BALLS = (((0.0, 0.0, 0.0), 0.6), ((0.9, 0.2, 0.1), 0.3), ((-0.3, 0.8, -0.3), 0.25))


def balls():
    """Three spheres that hide each other."""
    parts = [trimesh.creation.icosphere(4, radius).apply_translation(centre) for centre, radius in BALLS]
    return mesh_of(trimesh.util.concatenate(parts))


def photograph_balls(folder, count=8, size=200):
    """Ray-traced views of `balls`, painted with waves, in Middlebury's layout."""
    waves = np.random.default_rng(1).normal(0, 9, (3, 18))
    intrinsics = np.array([[1.6 * size, 0, size / 2 + 3], [0, 1.6 * size, size / 2 - 2], [0, 0, 1]])
    pixels = np.dstack([*np.meshgrid(np.arange(size), np.arange(size)), np.ones((size, size))])
    lines = [str(count)]
    for index in range(count):
        angle = 2 * np.pi * index / count
        eye = 4 * np.array([np.cos(angle), np.sin(angle), 0.4 * (-1) ** index])
        forward = -eye / np.linalg.norm(eye)
        right = np.array([-np.sin(angle), np.cos(angle), 0])
        rotation = np.array([right, np.cross(forward, right), forward])
        rays = pixels @ np.linalg.inv(intrinsics).T @ rotation
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        reach = np.full((size, size), np.inf)
        for centre, radius in BALLS:
            along = rays @ (centre - eye)
            chord = radius**2 - np.sum((centre - eye) ** 2) + along**2
            reach = np.minimum(reach, np.where(chord > 0, along - np.sqrt(np.abs(chord)), np.inf))
        hit, image = np.isfinite(reach), np.zeros((size, size, 3), np.uint8)
        image[hit] = 128 + 20 * np.sin((eye + reach[hit, None] * rays[hit]) @ waves).reshape(-1, 3, 6).sum(2)
        Image.fromarray(image).save(folder / f"view {index}.png")
        numbers = [*intrinsics.ravel(), *rotation.ravel(), *(-rotation @ eye)]
        lines.append(f"view {index}.png " + " ".join(f"{number:.12g}" for number in numbers))
    (folder / "balls_par.txt").write_text("\n".join(lines) + "\n")
    return folder
