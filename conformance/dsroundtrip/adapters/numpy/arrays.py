"""An array in a .npy or .npz file, read a few rows at a time. `np.load` would hold all of it, unless it can map it."""

from __future__ import annotations

import contextlib
import math
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files


class StoredArray(NamedTuple):
    file: str
    # Its name in an .npz file.
    member: str | None
    shape: tuple[int, ...]
    dtype: Any
    is_fortran: bool
    # Where its values start, and how many bytes follow.
    offset: int
    size: int

    @property
    def place(self) -> str:
        return self.file if self.member is None else f"{self.member.removesuffix('.npy')!r} in {self.file}"

    @property
    def row_bytes(self) -> int:
        return int(math.prod(self.shape[1:]) * self.dtype.itemsize)

    @property
    def due_size(self) -> int:
        return int(math.prod(self.shape) * self.dtype.itemsize)


def arrays_in(file: str) -> list[StoredArray]:
    with files.open_binary(file) as stream:
        if not file.lower().endswith(".npz"):
            return [_described(stream, file, None, files.size_of(file))]
        found = []
        with zipfile.ZipFile(stream) as archive:
            for member in archive.infolist():
                with archive.open(member) as inner:
                    found.append(_described(inner, file, member.filename, member.file_size))
        return found


def _described(stream: IO[bytes], file: str, member: str | None, size: int) -> StoredArray:
    npy = np.lib.format
    major, _ = npy.read_magic(stream)
    shape, is_fortran, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(stream)
    if major == 3:  # It is version 2 with names in UTF-8, and numpy has no public function for it.
        dtype = _with_utf8_names(dtype)
    array = StoredArray(file, member, shape, dtype, is_fortran, stream.tell(), size - stream.tell())
    if dtype.hasobject:
        raise SetupError(
            f"{array.place} is an array of Python objects, and unpickling those can run any code. If you trust the "
            "file, open it with allow_pickle=True in a Python source"
        )
    return array


def _with_utf8_names(dtype: Any) -> Any:
    if dtype.subdtype:
        return np.dtype((_with_utf8_names(dtype.base), dtype.shape))
    if not dtype.names:
        return dtype
    fields = [dtype.fields[name] for name in dtype.names]
    names = [name.encode("latin-1").decode() for name in dtype.names]
    formats, offsets = [_with_utf8_names(field[0]) for field in fields], [field[1] for field in fields]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": dtype.itemsize})


@contextlib.contextmanager
def _opened(array: StoredArray) -> Iterator[IO[bytes]]:
    with files.open_binary(array.file) as stream:
        if array.member is None:
            yield stream
        else:
            with zipfile.ZipFile(stream) as archive, archive.open(array.member) as inner:
                yield inner


def whole(array: StoredArray) -> Any:
    """An array without axes gives its one value."""
    with _opened(array) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)[()]


def slices(array: StoredArray, rows: range) -> Iterator[Any]:
    """Along the first axis, `rows.step` at a time."""
    if array.is_fortran:
        yield from _mapped_slices(array, rows)
        return
    with _opened(array) as stream:
        stream.seek(array.offset + rows.start * array.row_bytes)
        for start in rows:
            count = min(rows.step, rows.stop - start)
            data = bytearray(stream.read(count * array.row_bytes))
            yield np.ndarray((count, *array.shape[1:]), array.dtype, data)


def _mapped_slices(array: StoredArray, rows: range) -> Iterator[Any]:
    """In Fortran order, each row is spread over the whole file."""
    with contextlib.ExitStack() as stack:
        if array.member is None:
            path = stack.enter_context(files.local_copy(array.file))
        else:
            unpacked = stack.enter_context(tempfile.NamedTemporaryFile())
            shutil.copyfileobj(stack.enter_context(_opened(array)), unpacked)
            unpacked.flush()
            path = unpacked.name
        for start in rows:
            # A new map each time, or every page that was read would stay in the process's memory.
            yield np.array(np.load(path, mmap_mode="r")[start : min(start + rows.step, rows.stop)], order="C")
