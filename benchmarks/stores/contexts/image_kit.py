"""Shared parts of the context stores: a pickle that is also exact for images, array subclasses and tensors."""

import io
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

# A store file is loaded with only its own folder on the path.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from store_kit import Rows, Step, Store, _ExactPickler, loads

__all__ = ["ExactPickler", "Rows", "Step", "Store", "loads"]

ORIENTATION = 0x0112


def is_tensor(value: Any) -> bool:
    # A tensor can only exist once somebody else has imported torch.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def decode(data: bytes, frame: int = 0) -> Image.Image:
    image = Image.open(io.BytesIO(data))
    image.seek(frame)
    image.load()
    return image


def orientation(image: Image.Image) -> Any:
    try:
        return image.getexif().get(ORIENTATION, 1)
    except Exception:  # viewers ignore EXIF that they cannot parse
        return 1


def is_animated(image: Image.Image) -> bool:
    try:
        return bool(getattr(image, "is_animated", False))
    except Exception:  # its file is closed, so only the current frame is left
        return False


def _animation(image: Any) -> bytes | None:
    """The file behind an unedited image of several frames, as the other frames exist only there.

    Pillow lets go of a WebP's bytes when it loads a frame; without a file, only that frame can be kept.
    """
    with suppress(Exception):  # the file may be gone
        if is_animated(image):
            data: bytes = getattr(image, "_source", b"")
            if not data:
                file = getattr(image, "_fp", None) or image.fp
                data = Path(image.filename).read_bytes() if image.filename else file.getvalue()
            again = decode(data, image.tell())
            if (again.mode, again.size, again.tobytes()) == (image.mode, image.size, image.tobytes()):
                return data
    return None


def _restore_animation(data: bytes, frame: int, filename: Any) -> Any:
    image: Any = decode(data, frame)
    image._source, image.filename = data, filename
    return image


def _restore_image(kind: Any, state: Any, palette: Any, tags: Any, extras: dict[str, Any]) -> Any:
    image = kind.__new__(kind)
    image.__setstate__(state)
    vars(image).update(extras)
    if palette:
        image.putpalette(*palette)
    if tags is not None:
        with suppress(Exception):  # the EXIF block in info may be corrupt
            exif = image.getexif()
            for tag in set(exif) - set(tags):
                del exif[tag]
            exif.update(tags)
    return image


def _reduce_image(image: Any) -> Any:
    if (data := _animation(image)) is not None:
        return _restore_animation, (data, image.tell(), image.filename)
    state = image.__getstate__()
    # Plain pickle turns every palette into RGB, and forgets tags that were set through getexif().
    palette = None
    if image.mode in ("P", "PA") and (colours := image.getpalette(None)):
        palette = colours, image.im.getpalettemode()
    tags = None if image._exif is None else dict(image._exif)
    # It also leaves an opened image without the attributes that tell() and n_frames need.
    extras = {name: value for name, value in vars(image).items() if type(value) in (bool, int, str)}
    extras.pop("_readonly", None)  # the copy owns its pixels
    if hasattr(image, "fp"):
        extras |= {"fp": None, "_exclusive_fp": False, "_n_frames": 1, "is_animated": False}
    return _restore_image, (type(image), state, palette, tags, extras)


def _restore_masked(kind: Any, data: Any, mask: Any, fill: Any, hard: bool) -> Any:
    array = np.ma.MaskedArray.__new__(kind, data, mask=np.ma.nomask if mask is None else mask, hard_mask=hard)
    array._fill_value = fill  # the setter would cast it
    return array


def _restore_subclass(kind: Any, data: Any, attributes: dict[str, Any]) -> Any:
    array = data.view(kind)
    if attributes:
        vars(array).update(attributes)
    return array


def _restore_tensor(data: bytes) -> Any:
    import torch

    return torch.load(io.BytesIO(data), weights_only=False)


class ExactPickler(_ExactPickler):
    def reducer_override(self, obj: Any) -> Any:
        kind = type(obj)
        if isinstance(obj, Image.Image):
            return _reduce_image(obj)
        if is_tensor(obj):  # plain pickle cannot read some dtypes back, such as uint16
            buffer = io.BytesIO()
            sys.modules["torch"].save(obj, buffer)
            return _restore_tensor, (buffer.getvalue(),)
        if isinstance(obj, np.ndarray) and kind is not np.ndarray:
            if kind.__reduce__ is np.ma.MaskedArray.__reduce__:  # would lose a hard mask, and nomask
                array: Any = obj
                mask = None if array.mask is np.ma.nomask else array.mask
                return _restore_masked, (kind, array.data, mask, array._fill_value, array.hardmask)
            if kind.__reduce__ is np.ndarray.__reduce__:  # would lose its attributes and byte order
                attributes = {} if isinstance(obj, np.memmap) else getattr(obj, "__dict__", {})
                return _restore_subclass, (kind, np.asarray(obj), attributes)
        return super().reducer_override(obj)


def dumps(value: Any, pickler: type[ExactPickler] = ExactPickler) -> bytes:
    buffer = io.BytesIO()
    pickler(buffer, protocol=5).dump(value)
    return buffer.getvalue()


def clone(value: Any) -> Any:
    return loads(dumps(value))


class ContextStore(Store):
    """One exact pickle, with a lossy step before writing."""

    def __init__(self, fault: str, witness: Callable[[], Rows], step: Step) -> None:
        self.fault = fault
        self._build_witness = witness
        self._step = step

    @cached_property
    def witness(self) -> Rows:
        """Built on first use, as it may need a file or torch."""
        return self._build_witness()

    def write(self, samples: Iterable[Any], path: Path) -> None:
        # The step works on a copy, so it can never change the caller's samples.
        rows = clone(list(samples))
        with suppress(RecursionError):  # a container that holds itself is stored as it is
            rows = self._step(rows)
        (path / "data.pkl").write_bytes(dumps(rows))

    def read(self, path: Path) -> Iterable[Any]:
        rows: Rows = loads((path / "data.pkl").read_bytes())
        return rows


def walk(value: Any, kind: type, step: Step) -> Any:
    """Like store_kit.walk, but for subclasses of `kind` too: an opened image is never a plain Image."""
    if type(value) in (dict, list, tuple):
        old = list(value.values() if type(value) is dict else value)
        new = [walk(item, kind, step) for item in old]
        if any(a is not b for a, b in zip(old, new, strict=True)):
            value = dict(zip(value, new, strict=True)) if type(value) is dict else type(value)(new)
    return step(value) if isinstance(value, kind) else value


def columns(rows: Rows) -> dict[Any, list[dict[Any, Any]]]:
    """For each field name, the dict rows that have it."""
    found: dict[Any, list[dict[Any, Any]]] = {}
    for row in rows:
        if type(row) is dict:
            for name in row:
                found.setdefault(name, []).append(row)
    return found


def on_rows(fault: str, witness: Callable[[], Rows]) -> Callable[[Step], ContextStore]:
    """Turn a function of all the rows into a store."""
    return lambda step: ContextStore(fault, witness, step)


def on_value(kind: type, fault: str, example: Callable[[], Any]) -> Callable[[Step], ContextStore]:
    """Turn a function of one value of type `kind` into a store; `example` builds a value that it damages."""
    return lambda step: ContextStore(
        fault, lambda: [{"x": example()}], lambda rows: [walk(row, kind, step) for row in rows]
    )


def picture(mode: str = "RGB", size: tuple[int, int] = (6, 4)) -> Image.Image:
    """An image without symmetry, so that every turn and flip shows."""
    pixels = np.arange(size[0] * size[1] * 3).reshape(size[1], size[0], 3) * 37 % 251
    return Image.fromarray(pixels.astype(np.uint8)).convert(mode)


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="witness-")


def picture_file(name: str) -> str:
    """The path of an image file that lasts until the process ends."""
    path = Path(_scratch().name) / name
    picture().save(path)
    return str(path)
