"""Fields that hold a file, such as an image or a sound. A path, bytes and {"bytes", "path"} all become its content."""

from __future__ import annotations

import functools
import io
import os
from collections.abc import Mapping, Sequence
from typing import Any

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.outcome_builder import error_text
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, MediaUse, Unreadable, is_lack_of_memory
from dsroundtrip.worker.reading.stores import checked_url
from dsroundtrip.worker.verifying.fast_equality import are_identical

_SUFFIXES = {
    "Image": """apng blp bmp bufr bw cur dcx dds dib emf eps fit fits flc fli ftc ftu gbr gif grib icb icns ico iim im
        j2c j2k jfif jp2 jpc jpe jpeg jpf jpg jpx mpeg mpg msp pbm pcd pcx pgm png pnm ppm ps psd pxr ras rgb rgba sgi
        tga tif tiff vda vst webp wmf xbm xpm""",
    "Audio": """3g2 3gp aiff asf au avi avr caf f4v flac flv htk ircam m4v mat4 mat5 mkv mov mp3 mp4 mpc2k mpg mxf nist
        nut ogg ogm opus paf pvf raw rf64 sd2 sds svx voc w64 wav wavex webm wma wmv wve xi""",
    "Video": "avi mkv mov mp4 mpeg",
    "Pdf": "pdf",
}
# For each of datasets' features, the files that load_dataset takes from a folder. A later one wins a shared suffix.
SUFFIXES_OF = {feature: {f".{one}" for one in names.split()} for feature, names in _SUFFIXES.items()}
MEDIA_SUFFIXES = {suffix: feature for feature, own in SUFFIXES_OF.items() for suffix in own}
_FILE_KEYS = {"bytes", "path"}
# What writers put in a WAV's header where they cannot seek back to it, as in a pipe.
_UNKNOWN_WAV_SIZE = 0x7FFF0000
_LFS_POINTER = b"version https://git-lfs."

_field = functools.lru_cache(maxsize=1024)(field_name)


class DamagedFile(ValueError):
    pass


class ImageBatch(Batch):
    """Its rows hold decoded images."""

    def stored(self) -> Batch:
        """The same rows, with each image's file in its place."""
        raise NotImplementedError


def is_file_entry(value: Any) -> bool:
    """As datasets stores a file."""
    return type(value) is dict and bool(value) and value.keys() <= _FILE_KEYS


class MediaBatch(Batch):
    """`uses` says what to make of each field. A relative path starts from the first of `folders` that has the file."""

    def __init__(self, inner: Batch, uses: Mapping[str, MediaUse], folders: Sequence[str]) -> None:
        if isinstance(inner, ImageBatch) and "image" not in uses.values():
            inner = inner.stored()
        super().__init__(inner.items, lambda items: self._rows(inner.decode(items), True), inner.lines)
        self._inner, self._uses, self._folders = inner, uses, folders
        self._fields = tuple(uses)

    def part(self, start: int, stop: int) -> Batch:
        inner = self._inner.part(start, stop)
        return self if inner is self._inner else MediaBatch(inner, self._uses, self._folders)

    def doubtful(self, other: Batch) -> list[range]:
        """The same files are the same images, so only rows that differ are decoded."""
        if not isinstance(other, MediaBatch):
            return super().doubtful(other)
        spans = self._inner.doubtful(other._inner)
        if "image" not in self._uses.values():
            return spans
        doubtful = []
        for span in spans:
            pairs = zip(span, self._undecoded(span), other._undecoded(span))
            doubtful += [range(number, number + 1) for number, one, two in pairs if not are_identical(one, two)]
        return doubtful

    def _undecoded(self, span: range) -> list[Any]:
        inner = self._inner.part(span.start, span.stop)
        stored = inner.stored() if isinstance(inner, ImageBatch) else inner
        try:
            return Batch(stored.items, lambda items: self._rows(stored.decode(items), False)).rows()
        except SetupError:  # A URL that only datasets can open. Such a row equals no other.
            return [object() for _ in span]

    def _rows(self, rows: list[Any], decodes: bool) -> list[Any]:
        return [row if type(row) is Unreadable else self._value(row, (0,), decodes) for row in rows]

    def _value(self, value: Any, path: Path, decodes: bool) -> Any:
        if not _leads_to(path, self._fields):
            return value
        if type(value) is list:
            return [self._value(item, path, decodes) for item in value]
        if use := self._uses.get(_field(path)):
            return self._file(value, use, decodes)
        if type(value) is not dict:
            return value
        kept = (key for key in value if self._uses.get(_field((*path, key))) != "left out")
        return {key: self._value(value[key], (*path, key), decodes) for key in kept}

    def _file(self, value: Any, use: MediaUse, decodes: bool) -> Any:
        """What is no file, such as None or a decoded image, stays as it is."""
        if is_file_entry(value):
            content, name = value.get("bytes"), value.get("path")
        elif isinstance(value, (str, os.PathLike)):
            content, name = None, value
        elif isinstance(value, (bytes, bytearray, memoryview)):
            content, name = value, None
        else:
            return value
        if content is None and not name:
            return value
        name = None if name is None else os.fspath(name)
        content = self._content(name or "") if content is None else bytes(content)
        if use == "image":
            return _image(content, name) if decodes else content
        if use == "checked file":
            _require_whole(content, name)
        return {"bytes": content, "path": name and os.path.basename(name)} if use == "named file" else content

    def _content(self, name: str) -> bytes:
        if files.is_remote(name):
            name = checked_url(name)
        elif not os.path.isabs(name):
            places = [files.child(folder, name) for folder in self._folders] or [name]
            name = next(filter(files.exists, places), places[0])
        with files.open_binary(name) as file:
            return file.read()


@functools.lru_cache(maxsize=1024)
def _leads_to(path: Path, fields: tuple[str, ...]) -> bool:
    name = field_name(path)
    return not name or any(field == name or field.startswith((f"{name}.", f"{name}[")) for field in fields)


def _image(content: bytes, name: str | None) -> Any:
    """Upright, as datasets gives it."""
    from PIL import Image, ImageOps

    try:
        image = Image.open(io.BytesIO(content))
        image.load()
    except Image.UnidentifiedImageError:
        raise DamagedFile(f"{name or 'the file'} is no image that Pillow knows") from None
    except Exception as error:  # Pillow has many errors for a broken image.
        if is_lack_of_memory(error):
            raise
        raise DamagedFile(f"{name or 'the image'} cannot be decoded: {error_text(error)}") from None
    is_turned = image.getexif().get(0x0112) is not None
    return ImageOps.exif_transpose(image) if is_turned else image


def _require_whole(content: bytes, name: str | None) -> None:
    """As far as it shows without a decoder."""
    if not content:
        raise DamagedFile(f"{name or 'the file'} is empty")
    if content.startswith(_LFS_POINTER):
        raise DamagedFile(f"{name or 'the file'} is only a Git LFS pointer. Fetch it with git lfs pull")
    # Every format has a header, but for raw sound, where zeros are silence.
    if not any(content) and not (name or "").lower().endswith(".raw"):
        raise DamagedFile(f"{name or 'the file'} holds only zeros")
    if content.startswith(b"RIFF") and b"WAVE".startswith(content[8:12]):
        promised = 8 + int.from_bytes(content[4:8], "little")
        # Some writers count the header too, or a byte of padding that they do not write.
        if len(content) < 44 or len(content) + 8 < promised < _UNKNOWN_WAV_SIZE:
            raise DamagedFile(f"{name or 'the WAV file'} is cut off: it has {len(content):,} of {promised:,} bytes")
