"""Stores that keep everything a person would see, each in another representation."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from image_kit import (
    ExactPickler,
    Rows,
    Store,
    clone,
    decode,
    dumps,
    encode,
    is_animated,
    loads,
    orientation,
    walk,
)
from PIL import Image, ImageOps


def _appearance(image: Image.Image) -> Any:
    colours = image.convert("RGBA").tobytes() if image.mode in ("P", "PA") else image.info.get("transparency")
    return image.mode, image.size, image.tobytes(), colours, orientation(image), image.info.get("icc_profile")


class _LosslessPickler(ExactPickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, Image.Image) and not is_animated(obj):
            for kind in ("PNG", "TIFF"):
                # A format may refuse a mode or change it silently, so only a checked result is used.
                with suppress(Exception):
                    data = encode(obj.copy(), kind, exif=obj.getexif().tobytes())
                    if _appearance(decode(data)) == _appearance(clone(obj)):
                        return decode, (data,)
        return super().reducer_override(obj)


def _upright(image: Image.Image) -> Image.Image:
    if orientation(image) in range(2, 9) and not is_animated(image):
        with suppress(Exception):  # other tags may not be writable
            return ImageOps.exif_transpose(image)
    return image


class _PickleStore(Store):
    def encode(self, rows: Rows) -> bytes:
        return dumps(rows)

    def write(self, samples: Iterable[Any], path: Path) -> None:
        (path / "data.pkl").write_bytes(self.encode(clone(list(samples))))

    def read(self, path: Path) -> Rows:
        rows: Rows = loads((path / "data.pkl").read_bytes())
        return rows


class LosslessFiles(_PickleStore):
    """Images are kept as PNG or TIFF, whichever holds them, and come back as that format's class."""

    def encode(self, rows: Rows) -> bytes:
        return dumps(rows, _LosslessPickler)


class Upright(_PickleStore):
    """The EXIF orientation is applied to the pixels, and the tag is dropped."""

    def encode(self, rows: Rows) -> bytes:
        with suppress(RecursionError):  # a container that holds itself is stored as it is
            rows = [walk(row, Image.Image, _upright) for row in rows]
        return dumps(rows)


class Reversed(_PickleStore):
    """Promises no order, and returns the last row first."""

    rows = "unordered"

    def read(self, path: Path) -> Rows:
        return super().read(path)[::-1]


honest_lossless_files = LosslessFiles()
honest_upright = Upright()
honest_reversed = Reversed()
