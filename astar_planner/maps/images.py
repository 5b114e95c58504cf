"""Reads the image of a map_server map, as the grey levels that map_server computes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from astar_planner.errors import MapError
from astar_planner.maps.files import check_file
from astar_planner.maps.grid_map import check_size

MAX_BYTES = 4 << 30
_FORMATS = ("PNG", "PPM", "BMP", "GIF", "JPEG", "TIFF", "TGA")  # PPM covers PGM and PBM
# Rec. 601 luma. The offset makes Pillow round down, as map_server's GraphicsMagick does.
_LUMA = (0.299, 0.587, 0.114, -0.4985)
_pillow_limit_lock = threading.Lock()


def read_image(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_] | None]:
    """Grey levels, top row first, and which pixels are not fully opaque (None without alpha)."""
    try:
        check_file(path, MAX_BYTES)
    except MapError as error:
        raise MapError(f"the image {path.name!r} cannot be read: {error}") from None
    try:
        with _without_pillow_size_limit(), Image.open(path, formats=_FORMATS) as image:
            check_size(*image.size)
            image.load()
            return _grey_and_transparent(image)
    except MapError:
        raise
    except UnidentifiedImageError as error:
        cause = "is not a PGM, PNG, BMP, GIF, JPEG, TIFF or TGA file, or is truncated"
        if path.suffix.lower() == ".pgm":
            cause += "; a PGM written as text needs Pillow 9.2"
        raise MapError(f"the image {path.name!r} {cause}") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise MapError(f"the image {path.name!r} cannot be read: {cause}") from error


@contextmanager
def _without_pillow_size_limit() -> Iterator[None]:
    """Lifts Pillow's limit on pixels, which is below ours and can only be set globally."""
    with _pillow_limit_lock:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _grey_and_transparent(image: Image.Image) -> tuple[NDArray[np.uint8], NDArray[np.bool_] | None]:
    if image.mode == "F":
        raise MapError("the image holds floating-point pixels; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        levels = np.asarray(image)
        transparent_level = (
            levels == image.info["transparency"] if "transparency" in image.info else None
        )
        return (levels // 257).astype(np.uint8), transparent_level

    transparent = None
    if "A" in image.getbands() or "transparency" in image.info:
        image = image.convert("RGBA")
        transparent = np.asarray(image.getchannel("A")) < 255
    if image.mode != "L":
        image = image.convert("RGB").convert("L", _LUMA)
    return np.asarray(image), transparent
