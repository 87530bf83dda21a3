"""Columns of every Arrow type, built from their raw bytes, each with a twin that has the smallest change in one row."""

import ctypes
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from verify.datasets_on_disk import pa

DAY = 86_400


class Unit(pa.ExtensionType):
    """An extension type of a user's own, which the reader has never heard of."""

    def __init__(self, storage, unit="m"):
        self.unit = unit
        super().__init__(storage, "example.unit")

    def __arrow_ext_serialize__(self):
        return self.unit.encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls(storage, serialized.decode())


def type_of_format(code: bytes):
    """pyarrow reads two interval types that it has no function to make, so they come through the C data interface."""
    schema = ctypes.create_string_buffer(72)
    pa.int32()._export_to_c(ctypes.addressof(schema))
    text = ctypes.create_string_buffer(code)
    ctypes.c_void_p.from_buffer(schema).value = ctypes.addressof(text)
    return pa.DataType._import_from_c(ctypes.addressof(schema))


class Leaf(NamedTuple):
    type: Any
    # Gives a raw value, and one of the nearest others.
    draw: Callable[[random.Random], tuple[Any, Any]]
    build: Callable[[list[Any]], Any]


def _fixed(kind, low=None, high=None, step=1):
    """A type of a fixed width, whose raw value is an int from `low` to `high`."""
    width = kind.bit_width // 8
    low, high = (-(256**width) // 2, 256**width // 2 - 1) if low is None else (low, high)

    def draw(rng):
        small = rng.randint(max(low, -(10**9)), min(high, 10**9))
        count = rng.choice([low, high, 0, small, small // 1000 * 1000, rng.randint(low, high)])
        return count * step, (count + 1 if count < high else count - 1) * step

    def build(counts):
        cells = [None if one is None else (one % 256**width).to_bytes(width, "little") for one in counts]
        return pa.array(cells, pa.binary(width)).view(kind)

    return Leaf(kind, draw, build)


def _floats(dtype):
    def draw(rng):
        limits = np.finfo(dtype)
        value = dtype(rng.choice([0.0, limits.max, limits.smallest_subnormal, np.inf, np.nan, rng.uniform(-9, 9)]))
        return value, -value if value == 0 else dtype(np.inf) if np.isnan(value) else np.nextafter(value, dtype(0))

    def build(values):
        numbers = np.array([0 if one is None else one for one in values], dtype)
        return pa.array(numbers, mask=np.array([one is None for one in values]))

    return Leaf(pa.from_numpy_dtype(dtype), draw, build)


def _listed(kind, *pairs):
    return Leaf(kind, lambda rng: rng.choice(pairs), lambda values: pa.array(values, kind))


def _extension(kind, storage: Leaf):
    return Leaf(kind, storage.draw, lambda values: pa.ExtensionArray.from_storage(kind, storage.build(values)))


_TEXTS = [("", "\0"), ("é", "e\u0301"), ("longer than a view holds", "longer than a view holdS"), ("a", "a ")]
_BYTES = [(one.encode(), other.encode()) for one, other in _TEXTS] + [(b"\xff", b"\xfe")]
_CELLS = _listed(pa.list_(pa.float32(), 4), ([0.0, 1, 2, 3], [-0.0, 1, 2, 3]), ([0, 1, 2, 3], [0, 2, 1, 3]))
_UNITS = ("s", "ms", "us", "ns")
_ZONES = (None, "UTC", "Europe/Berlin", "-03:30", "Nowhere/Known")
LEAVES = [
    _listed(pa.bool_(), (True, False), (False, True)),
    *(_fixed(pa.type_for_alias(f"{sign}int{bits}")) for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *map(_floats, (np.float16, np.float32, np.float64)),
    *(_listed(kind, *_TEXTS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(_listed(kind, *_BYTES) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
    _fixed(pa.binary(3)),
    *(
        _fixed(make(digits, 3), 1 - 10**digits, 10**digits - 1)
        for make, digits in ((pa.decimal32, 9), (pa.decimal64, 18), (pa.decimal128, 38), (pa.decimal256, 76))
    ),
    _fixed(pa.date32()),
    _fixed(pa.date64(), -(2**31), 2**31 - 1, DAY * 1000),
    *(_fixed(pa.time32(unit), 0, DAY * 1000**power - 1) for power, unit in enumerate(_UNITS[:2])),
    *(_fixed(pa.time64(unit), 0, DAY * 1000**power - 1) for power, unit in enumerate(_UNITS[2:], 2)),
    *(_fixed(pa.timestamp(unit, zone)) for unit in _UNITS for zone in _ZONES),
    *(_fixed(pa.duration(unit)) for unit in _UNITS),
    *map(_fixed, (type_of_format(b"tiM"), type_of_format(b"tiD"), pa.month_day_nano_interval())),
    _extension(pa.uuid(), _fixed(pa.binary(16))),
    _extension(pa.bool8(), _listed(pa.int8(), (0, 1), (1, 0))),
    _extension(pa.json_(), _listed(pa.string(), ("0.0", "-0.0"), ('{"a":1}', '{"a":2}'))),
    _extension(pa.opaque(pa.timestamp("ns"), "moment", "vendor"), _fixed(pa.timestamp("ns"))),
    _extension(pa.fixed_shape_tensor(pa.float32(), [2, 2]), _CELLS),
    _extension(pa.fixed_shape_tensor(pa.float32(), [2, 2], permutation=[1, 0]), _CELLS),
    _extension(Unit(pa.int64()), _fixed(pa.int64())),
]


def _numbers(count, kind="int32"):
    return pa.array(np.arange(count, dtype=kind))


def _ones(count, kind):
    return pa.array(np.ones(count, kind))


def _last_is_null(array):
    return pa.array(np.arange(len(array)) == len(array) - 1)


def _union(array, is_dense):
    """The last row is of another member."""
    codes = pa.array([5] * (len(array) - 1) + [2], pa.int8())
    members = [pa.nulls(len(array)), array]
    if is_dense:
        return pa.UnionArray.from_dense(codes, _numbers(len(array)), members, ["none", "it"], [2, 5])
    return pa.UnionArray.from_sparse(codes, members, ["none", "it"], [2, 5])


# Each puts row n of an array into its own row n. Most make the last row null.
NESTINGS: dict[str, Callable[[Any], Any]] = {
    "list": lambda it: pa.ListArray.from_arrays(_numbers(len(it) + 1), it, mask=_last_is_null(it)),
    "large list": lambda it: pa.LargeListArray.from_arrays(_numbers(len(it) + 1, "int64"), it),
    "fixed list": lambda it: pa.FixedSizeListArray.from_arrays(it, 1, mask=_last_is_null(it)),
    "list view": lambda it: pa.ListViewArray.from_arrays(
        _numbers(len(it)), _ones(len(it), "int32"), it, mask=_last_is_null(it)
    ),
    "large list view": lambda it: pa.LargeListViewArray.from_arrays(
        _numbers(len(it), "int64"), _ones(len(it), "int64"), it
    ),
    "struct": lambda it: pa.StructArray.from_arrays([it, pa.nulls(len(it))], ["a", "b"], mask=_last_is_null(it)),
    "struct with one name twice": lambda it: pa.StructArray.from_arrays([it, _numbers(len(it))], ["a", "a"]),
    "map": lambda it: pa.MapArray.from_arrays(_numbers(len(it) + 1), _numbers(len(it)), it),
    "dense union": lambda it: _union(it, True),
    "sparse union": lambda it: _union(it, False),
    "dictionary": lambda it: pa.DictionaryArray.from_arrays(_numbers(len(it)), it),
    "runs": lambda it: pa.RunEndEncodedArray.from_arrays(_numbers(len(it) + 1)[1:], it),
}


def twins(rng: random.Random, leaf: Leaf, nestings, rows: int, changed: int):
    """Two columns that differ only in the row `changed`, which is not the last."""
    values = [None if rng.random() < 0.1 else leaf.draw(rng)[0] for _ in range(rows)]
    one, other = leaf.draw(rng)
    columns = []
    for value in (one, None if rng.random() < 0.1 else other):
        column = leaf.build([*values[:changed], value, *values[changed + 1 :]])
        for name in nestings:
            column = NESTINGS[name](column)
        columns.append(column)
    return columns


def write_ipc(table, path, rows_in_a_batch=None, **options):
    with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows_in_a_batch)
    return path
