"""The steps that make an image, its encoded bytes or its file. Each takes what the one before it gave.

Libraries treat an image by where it came from, so a copy must be made in the same way. Scripts copy these functions.
"""

from __future__ import annotations

import hashlib
import io
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

ORIENTATION = 0x0112


def image_of(pixels: bytes, mode: str, size: tuple[int, int]) -> Any:
    from PIL import Image

    return Image.frombytes(mode, size, pixels)


def with_info(image: Any, info: dict[str, Any]) -> Any:
    image.info.update(info)
    return image


def with_orientation(image: Any, orientation: int) -> Any:
    exif = image.getexif()
    exif[ORIENTATION] = orientation
    image.info["exif"] = exif.tobytes()
    return image


def edited(image: Any, method: str, *arguments: Any) -> Any:
    image.load()
    getattr(image, method)(*arguments)
    return image


def encoded(image: Any, codec: str, options: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    image.save(file, codec, exif=image.info.get("exif", b""), **options)
    return file.getvalue()


def in_a_file(data: bytes, name: str) -> str:
    file = Path(tempfile.gettempdir(), "files", hashlib.sha256(data).hexdigest()[:12], Path(name).name)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    return os.path.relpath(file)  # A worker runs in its temporary folder, so this is the same text in every run.


def opened(source: bytes | str) -> Any:
    from PIL import Image

    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)


STEPS: dict[str, Callable[..., Any]] = {
    step.__name__: step for step in (image_of, with_info, with_orientation, edited, encoded, in_a_file, opened)
}


def built(value: Any, steps: Iterable[Sequence[Any]]) -> Any:
    """A step is its name and its arguments. Those of `opened` only say what the file holds."""
    for name, *arguments in steps:
        value = STEPS[name](value, *(() if name == "opened" else arguments))
    return value
