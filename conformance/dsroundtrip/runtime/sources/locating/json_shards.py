"""A .json file in a folder may hold rows, or describe the files that do. Its start tells which."""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

from dsroundtrip.worker.reading.text_files import ZSTD, open_text

_START = 1 << 20
_parse = json.JSONDecoder().raw_decode


class Start(NamedTuple):
    # Those of the first value, or of a list's first item. None where that is no object.
    keys: frozenset[str] | None
    # The file is one object, as both a description and a shard of one row are.
    is_one_object: bool


def start_of(file: Path) -> Start | None:
    """None where it cannot be told. Reading the file will say what is wrong with it, if anything is."""
    if file.name.lower().endswith(ZSTD):  # Only a cell can unpack it.
        return None
    try:
        with open_text(str(file)) as stream:
            text = stream.read(_START).lstrip()
        is_list = text.startswith("[")
        text = text.removeprefix("[").lstrip()
        value, end = _parse(text)
    except (OSError, EOFError, zlib.error, ValueError, RecursionError):
        return None
    if not isinstance(value, dict):
        return Start(None, is_one_object=False)
    return Start(frozenset(value), is_one_object=not is_list and not text[end:].strip())


def is_shard(own: Start | None, rows: Start | None) -> bool:
    """`rows` is the start of a file that is known to hold rows."""
    if own is None or rows is None:
        return own is None or not own.is_one_object
    if not own.keys or not rows.keys:
        return own.keys == rows.keys
    return own.keys <= rows.keys or own.keys >= rows.keys


def may_hold_rows(own: Start | None, rows: Start | None) -> bool:
    if own is None or not own.keys:
        return own is None
    return not own.is_one_object or bool(rows and rows.keys and own.keys & rows.keys)
