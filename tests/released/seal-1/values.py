"""One of each kind of value that format 1 of a seal defines. Its hashes are pinned: never edit it."""

import collections
import dataclasses
import datetime as dt
import decimal
import fractions
import uuid

import numpy as np
from PIL import Image

from dsroundtrip.core.values.times import ExactTime

NAN, INF = float("nan"), float("inf")
EAST = dt.timezone(dt.timedelta(hours=5, minutes=30))


@dataclasses.dataclass
class Point:
    x: int
    y: object


VALUES = {
    "None": None,
    "NaT": np.datetime64("NaT", "s"),
    "text": "Zürich 東京\0",
    "empty text": "",
    "lone surrogate": "\ud83d",
    "bytes": b"\xff\0",
    "uuid": uuid.UUID(int=5),
    "True": True,
    "zero": 0,
    "negative zero": -0.0,
    "int": -7,
    "power of two": 2**70,
    "uint64": 2**64 - 1,
    "huge int": -(10**400),
    "float": 0.1,
    "float32": np.float32(0.1),
    "float16": np.float16(0.1),
    "least float": 5e-324,
    "NaN": NAN,
    "infinity": -INF,
    "decimal": decimal.Decimal("-0.10"),
    "decimal that a float holds": decimal.Decimal("0.50"),
    "fraction": fractions.Fraction(1, 3),
    "complex": complex(1, -0.0),
    "date": dt.date(1969, 12, 31),
    "datetime": dt.datetime(2024, 1, 31, 1, 2, 3, 4),
    "repeated datetime": dt.datetime(2024, 10, 27, 2, 30, fold=1),
    "instant": dt.datetime(2024, 1, 31, tzinfo=EAST),
    "nanoseconds": np.datetime64(1_700_000_000_123_456_789, "ns"),
    "month": np.datetime64("2024-02"),
    "far instant": ExactTime("datetime", 10**21, "0:00:00"),
    "duration": dt.timedelta(days=-1, microseconds=1),
    "time": dt.time(1, 2, 3, 4),
    "repeated time": dt.time(1, fold=1),
    "time with a zone": dt.time(1, tzinfo=EAST),
    "time in nanoseconds": ExactTime("time", 1),
    "empty list": [],
    "grid of bytes": [0, 255, True],
    "grid of float32": [256, -0.0, NAN, INF],
    "grid of float64": [0.1, 2**53],
    "grid of two widths": [[1, 2], [0.5, 3]],
    "grid of three axes": np.arange(12, dtype=">i2").reshape(2, 3, 2).T,
    "empty grid": np.zeros((0, 3)),
    "ragged": [[1], [2, 3]],
    "mixed list": [None, "a", 1],
    "large ints": np.array([[1, 2**53 + 1]]),
    "times": np.array([1, 2], "timedelta64[ms]"),
    "texts": np.array([["a"], ["bc"]]),
    "masked": np.ma.array([1, 2], mask=[False, True]),
    "records": np.array([(1, 0.5)], [("b", "i4"), ("a", "f4")]),
    "empty dict": {},
    "dict": {"bb": 1, "c": {"a": None}, "a": None, "a long key": [{}]},
    "other keys": collections.OrderedDict([((1, 2), "x"), (3, "y"), (None, "z")]),
    "data class": Point(1, None),
    "set": {"b", "a", 3},
    "image": Image.frombytes("RGB", (2, 1), bytes(range(6))),
    "transparent image": Image.frombytes("LA", (2, 1), bytes([9, 0, 9, 1])),
    "image of 16 bits": Image.frombytes("I;16", (1, 1), b"\1\2"),
    "image in CMYK": Image.frombytes("CMYK", (1, 1), bytes(range(4))),
}
# The last two rows have a rest.
samples = [*({"kind": kind, "value": value} for kind, value in VALUES.items()), {"kind": "", 1: "x"}, (1, "a")]
