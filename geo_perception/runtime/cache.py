"""Exported graphs and built engines, kept on disk because making them takes from seconds to minutes."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from geo_perception.atomic import write_bytes

logger = logging.getLogger(__name__)

_DIGEST_BYTES = 32


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "geo_perception"
    return Path(os.environ.get("GEO_PERCEPTION_CACHE") or default)


def fingerprint(*parts: bytes | str) -> str:
    digests = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:20]


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """The entry of this name. It is made when missing or damaged: each starts with its own SHA-256."""
    path = cache_folder() / f"{name}.cache"
    with suppress(OSError):
        stored = path.read_bytes()
        content = stored[_DIGEST_BYTES:]
        if hashlib.sha256(content).digest() == stored[:_DIGEST_BYTES]:
            return content
        logger.warning("%s is damaged; making it again", path)
    content = make()
    try:
        write_bytes(path, hashlib.sha256(content).digest() + content)
    except OSError as error:
        logger.warning("Every start will be slow until GEO_PERCEPTION_CACHE names a writable folder: %s", error)
    return content
