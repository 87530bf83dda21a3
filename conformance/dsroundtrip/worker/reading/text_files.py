"""Opening text files, which may be compressed."""

from __future__ import annotations

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files

GZIP = (".gz", ".gzip")
ZSTD = (".zst", ".zstd")
NOT_UTF_8 = "this is not UTF-8 text. Save the file as UTF-8."
# A read that fails gives nothing, so this much may be lost with it.
_READ_BYTES = 1 << 14
# What an unpacker raises where a file is cut or damaged.
BREAKS = (EOFError, OSError, zlib.error)


def is_compressed(file: str) -> bool:
    return file.lower().endswith(GZIP + ZSTD)


def open_bytes(file: str, until: int | None = None) -> Any:
    """`until` is as for `files.open_binary`."""
    if file.lower().endswith(ZSTD):
        import pyarrow

        return pyarrow.input_stream(files.path_or_file(file), compression="zstd")
    return gzip.open(files.path_or_file(file)) if file.lower().endswith(GZIP) else files.open_binary(file, until)


def blocks_of(file: Any, size: int, total: int) -> Iterator[bytes]:
    """At most `total` bytes. What was unpacked before the file breaks off comes first, and then the error."""
    held = bytearray()
    try:
        while part := file.read1(min(_READ_BYTES, total)):
            held += part
            total -= len(part)
            if len(held) >= size:
                yield bytes(held)
                held.clear()
    except BREAKS:
        yield bytes(held)
        raise
    yield bytes(held)


def open_text(file: str) -> io.TextIOWrapper:
    """A byte that is not UTF-8 comes as a lone surrogate, so that `has_bad_bytes` can say where it is."""
    return io.TextIOWrapper(open_bytes(file), "utf-8-sig", "surrogateescape", newline="")


def has_bad_bytes(text: str) -> bool:
    try:
        return not (text.isascii() or text.encode())
    except UnicodeEncodeError:
        return True


def require_utf_8(file: str) -> None:
    """In UTF-16 every line would be an error of its own."""
    with open_bytes(file) as stream:
        if stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise SetupError(f"{file}, line 1: {NOT_UTF_8}")
