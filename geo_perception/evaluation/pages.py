"""What all reports share: a template filled with escaped text and embedded pictures."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from geo_perception.arrays import Array
from geo_perception.atomic import write_text
from geo_perception.io.images import image_to_bytes


def png_url(content: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(content).decode()


def data_url(picture: Array) -> str:
    return png_url(image_to_bytes(picture, Path("picture.png")))


def write_page(path: Path, template: str, **values: Any) -> None:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    write_text(path, pages.get_template(template).render(**values))
