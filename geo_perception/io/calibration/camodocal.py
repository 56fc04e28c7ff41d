"""The single-camera files of CamOdoCal and of the VINS family."""

from pathlib import Path

from geo_perception.geometry import Camera, KannalaBrandt, Lens, Mei, OCamCalib, Pinhole
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field


def recognises(document: Field) -> bool:
    return document.get("projection_parameters", "poly_parameters", "mirror_parameters") is not None


def read(document: Field, path: Path) -> Calibration:
    models = {
        "pinhole": _pinhole,
        "pinhole_full": _pinhole_full,
        "kannala_brandt": _kannala_brandt,
        "mei": _mei,
        "scaramuzza": _scaramuzza,
    }
    lens = document["model_type"].choice(models)(document)
    name = document["camera_name"].text() if "camera_name" in document else path.stem
    return Calibration([Camera(name, lens, document["image_width"].integer(), document["image_height"].integer())])


def _pinhole(document: Field, coefficients: str = "k1 k2 p1 p2") -> Lens:
    fx, fy, cx, cy = document["projection_parameters"].numbers_at("fx fy cx cy")
    return Pinhole(fx, fy, cx, cy, document["distortion_parameters"].numbers_at(coefficients))


def _pinhole_full(document: Field) -> Lens:
    return _pinhole(document, "k1 k2 p1 p2 k3 k4 k5 k6")


def _kannala_brandt(document: Field) -> Lens:
    fx, fy, cx, cy, *k = document["projection_parameters"].numbers_at("mu mv u0 v0 k2 k3 k4 k5")
    return KannalaBrandt(fx, fy, cx, cy, k)


def _mei(document: Field) -> Lens:
    fx, fy, cx, cy = document["projection_parameters"].numbers_at("gamma1 gamma2 u0 v0")
    distortion = document["distortion_parameters"].numbers_at("k1 k2 p1 p2")
    return Mei(fx, fy, cx, cy, document["mirror_parameters"]["xi"].number(), distortion)


def _scaramuzza(document: Field) -> Lens:
    """Unlike the toolbox, CamOdoCal applies the affine matrix to (column, row)."""
    c, d, e, cx, cy = document["affine_parameters"].numbers_at("ac ad ae cx cy")
    if c <= 0:
        raise document["affine_parameters"]["ac"].unexpected("a number near 1")
    return OCamCalib(cx, cy, document["poly_parameters"].numbers_at("p0 p1 p2 p3 p4"), (1, e, d / c), fx=c)
