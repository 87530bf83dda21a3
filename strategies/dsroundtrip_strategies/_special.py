"""What libraries treat specially: file signatures, reserved names, long lists, and rows past those they infer from."""

import bz2
import gzip
import json
import pickle
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies import _arrays
from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import BYTES, FLOATS, INTS, WORDS, Examples, Values, in_field, two_of

# How a file of each format starts. A library picks a decoder by these, so each group is an example of its own.
SIGNATURES: list[dict[str, bytes]] = [
    {"pdf": b"%PDF-1.7\n"},
    {
        "png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "jpeg": b"\xff\xd8\xff\xe0\0\x10JFIF\0",
        "gif": b"GIF89a",
        "tiff": b"II*\0\x08\0\0\0",
        "webp": b"RIFF\x1a\0\0\0WEBPVP8L",
        "wav": b"RIFF$\0\0\0WAVEfmt ",
        "flac": b"fLaC",
        "ogg": b"OggS\0\x02",
        "mp3": b"ID3\x04\0",
        "mp4": b"\0\0\0\x18ftypmp42",
    },
    {
        "gzip": b"\x1f\x8b\x08\0",
        "zstd": b"(\xb5/\xfd",
        "zip": b"PK\x03\x04",
        "npy": b"\x93NUMPY\x01\0",
        "hdf5": b"\x89HDF\r\n\x1a\n",
        "pickle": b"\x80\x04\x95",
        "parquet": b"PAR1",
        "arrow": b"ARROW1\0\0",
        "utf8": b"\xef\xbb\xbf",
    },
]
# A store that tries to unpack bytes, and keeps them if it cannot, changes only whole files.
_WHOLE_FILES: dict[str, Callable[[bytes], bytes]] = {
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "zlib": zlib.compress,
    "bzip2": bz2.compress,
    "pickle": lambda data: pickle.dumps(data, protocol=4),
    "json": lambda data: json.dumps(list(data)).encode(),
}
# More rows than any built-in library infers types from: the first one, the first 100, or a batch of 1,000.
USUAL_ROWS = 1030
# numpy prints no more of an array than this, and some writers store what it prints.
PRINTED_WHOLE = 1000


def record(fields: dict[str, Values]) -> Values:
    return st.tuples(*fields.values()).map(lambda values: dict(zip(fields, values, strict=True)))


def _two_rows(fields: dict[str, Values]) -> Examples:
    return two_of(record(fields)).map(DrawnExample)


def signatures() -> list[Examples]:
    starts = [{name: BYTES.map(start.__add__) for name, start in group.items()} for group in SIGNATURES]
    return [*map(_two_rows, starts), _two_rows({name: BYTES.map(pack) for name, pack in _WHOLE_FILES.items()})]


def special_names() -> list[Examples]:
    """A group for each use that names have, so that a store which refuses one group cannot hide another."""

    def numbers(*names: str) -> dict[str, Values]:
        return dict.fromkeys(names, INTS)

    groups = [
        # A frame's index, and patterns that select columns.
        numbers("__index_level_0__", "index", "level_0", "Unnamed: 0", "x"),
        numbers("x", "*", "^x.*$"),
        # Columns that a reader adds.
        numbers("__filename", "__fragment_index", "__batch_index", "__last_in_fragment"),
        numbers("_rowid", "_rowaddr", "_distance", "__key__", "__url__"),
        # The words of a stored schema.
        {"x": record({"_type": WORDS, "dtype": WORDS, "feature": INTS}), "y": record(numbers("list", "element"))},
        # The dicts that stand for media.
        {
            "image": record({"bytes": BYTES, "path": WORDS.map("{}.png".format)}),
            "audio": record({"array": st.lists(FLOATS, min_size=2, max_size=2), "sampling_rate": st.just(16_000)}),
        },
    ]
    return [_two_rows(fields) for fields in groups]


def long_lists() -> list[Examples]:
    def repeated(units: Values) -> Values:
        return units.map(lambda unit: np.tile(unit, PRINTED_WHOLE // len(unit) + 67))

    token_ids = repeated(st.lists(st.integers(1, 50_000), min_size=3, max_size=3, unique=True)).map(np.ndarray.tolist)
    return [in_field(two_of(values)) for values in (token_ids, repeated(_arrays.array("float32", (3,))))]


def late_kinds() -> list[Examples]:
    def late(usual: Values, last: Values) -> Examples:
        def rows(first: Any, outlier: Any) -> DrawnExample:
            return DrawnExample([*(dict(first) for _ in range(USUAL_ROWS)), outlier])

        return st.builds(rows, usual, last)

    def in_x(values: Values) -> Values:
        return record({"x": values})

    narrow, wide = record({"a": INTS}), record({"a": INTS, "b": WORDS})
    return [
        late(in_x(narrow), in_x(wide)),
        late(narrow, wide),
        late(in_x(INTS), in_x(FLOATS)),
        late(in_x(narrow), in_x(record({"a": FLOATS}))),
        late(in_x(st.booleans()), in_x(st.integers(2, 99))),
    ]
