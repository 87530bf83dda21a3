"""The bytes of a value, held against a plain reading of docs/seal-format.md, and against what counts as damage."""

import datetime as dt
import decimal
import fractions
import itertools
import math
import pathlib
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsroundtrip.core.sealing.encoding import Unhashable, encoded
from dsroundtrip.core.sealing.row_hashes import NOTHING, Slots, hashed_rows, name_hash
from dsroundtrip.core.values.times import ExactTime

NAN = float("nan")
UTC = dt.UTC
QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def is_float64(value):
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**1023 and float(value) == value)


def grid_of(value):
    """Its shape and its numbers, or None."""
    if not isinstance(value, list):
        return ((), [float(value)]) if is_float64(value) else None
    grids = [grid_of(item) for item in value]
    if None in grids or len({shape for shape, _ in grids}) > 1:
        return None
    return (len(value), *(grids[0][0] if grids else ())), [number for _, numbers in grids for number in numbers]


def packed(number, form):
    return struct.pack(form, NAN if number != number else number)


def as_documented(value):
    if value is None:
        return b"n"
    if isinstance(value, (str, bytes)):
        data = value.encode("utf-8", "surrogatepass") if isinstance(value, str) else value
        return b"s%d:" % len(data) + data
    if isinstance(value, dict):
        entries = (as_documented(key) + as_documented(item) for key, item in value.items() if item is not None)
        return b"{" + b"".join(sorted(entries)) + b"}"
    if not isinstance(value, list):
        return b"d" + packed(float(value), "<d") if is_float64(value) else b"q%x/1;" % value
    if (grid := grid_of(value)) is None:
        return b"[" + b"".join(map(as_documented, value)) + b"]"
    shape, numbers = grid
    head = b"".join(b",%d" % extent for extent in shape) + b":"
    if all(number in range(256) and math.copysign(1, number) > 0 for number in numbers):
        return b"g1" + head + bytes(map(int, numbers))
    with np.errstate(over="ignore"):
        is_narrow = all(number != number or float(np.float32(number)) == number for number in numbers)
    return (b"g4" if is_narrow else b"g8") + head + b"".join(packed(it, "<f" if is_narrow else "<d") for it in numbers)


NUMBERS = st.one_of(
    st.integers(0, 256),
    st.booleans(),
    st.floats(),
    st.floats(width=32),
    st.integers(2**53 - 2, 2**53 + 2),
    st.integers(),
)
KEYS = st.sampled_from(["a", "b", "", "long enough", "\ud800", 1, b"\xff"])
VALUES = st.recursive(
    st.none() | NUMBERS | st.text(max_size=3) | st.binary(max_size=3) | st.lists(NUMBERS, min_size=2, max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@QUICK
@given(st.lists(VALUES, max_size=6))
def test_the_bytes_are_those_that_the_docs_define_whatever_lies_beside_a_value(values):
    assert encoded(values) == list(map(as_documented, values))


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">i2", "u4", "i8", "u8", "f2", ">f4", "f8", "g", "O"])
def test_an_array_has_the_bytes_of_its_lists(dtype):
    kind = np.dtype(dtype).kind
    ends = [np.iinfo(dtype).min, np.iinfo(dtype).max] if kind in "iu" else [-0.0, -NAN] if kind == "f" else [0, 1]
    arrays = [np.array(it, dtype) for it in ([0, 1], ends, [], [[1, 0], ends], [[0.1, 1]], 1, [[], []])]
    arrays.append(arrays[3].T)
    lists = [(array.astype("f8") if dtype == "g" else array).tolist() for array in arrays]
    assert encoded(arrays) == list(map(as_documented, lists))


# Within a group, values differ by a mere conversion. Between any two groups, there is damage.
GROUPS = [
    [None, np.datetime64("NaT", "s"), np.ma.masked],
    [NAN, -NAN, np.float32("nan"), decimal.Decimal("NaN")],
    [0, 0.0, False, np.int8(0), np.array(0), decimal.Decimal("0.00"), 0j],
    [-0.0, np.float16(-0.0)],
    [[0, 1], np.array([False, True])],
    [[-0.0, 1], np.array([-0.0, 1], "f2")],
    ["0", b"0", bytearray(b"0"), np.str_("0")],
    ["0\0", np.str_("0\0")],
    [""],
    [[], (), np.zeros(0)],
    [np.zeros((0, 3))],
    [np.zeros((0, 4))],
    [{}, {"a": None}],
    [{"a": NAN}],
    [{"a": 1, "b": 2}, {"b": 2.0, "c": None, "a": 1}, np.array((1, 2), [("a", "i1"), ("b", "f4")])],
    [{"a": 2, "b": 1}],
    [[None], np.ma.array([7], mask=True)],
    [[7], np.ma.array([7]), [np.int8(7)], [decimal.Decimal(7)]],
    [0.1],
    [np.float32(0.1), float(np.float32(0.1))],
    [decimal.Decimal("0.1"), fractions.Fraction(1, 10)],
    [2**53, float(2**53), np.int64(2**53)],
    [2**53 + 1, np.uint64(2**53 + 1)],
    [[2**53, 0.5], np.array([2**53, 0.5])],
    [[2**53 + 1, 0.5]],
    [[1, 2, 3, 4], np.arange(1, 5, dtype="f2")],
    [[[1, 2], [3, 4]], [np.array([1, 2]), (3, 4)], np.asfortranarray([[1, 2], [3, 4]])],
    [[[1], [2], [3], [4]]],
    [[[1, 2, 3], [4]]],
    [["ab", "c"], np.array(["ab", "c"])],
    [["a", "bc"]],
    [dt.datetime(1970, 1, 2), dt.date(1970, 1, 2), np.datetime64(24, "h"), ExactTime("datetime", 86_400 * 10**9)],
    [np.datetime64(86_400 * 10**9 + 1, "ns"), ExactTime("datetime", 86_400 * 10**9 + 1)],
    [dt.datetime(1970, 1, 2, tzinfo=UTC), dt.datetime(1970, 1, 2, 1, tzinfo=dt.timezone(dt.timedelta(hours=1)))],
    [dt.timedelta(days=1), np.timedelta64(1, "D")],
    [86_400 * 10**9],
    [dt.time(0, 0, 1), ExactTime("time", 10**9)],
    [dt.time(0, 0, 1, tzinfo=UTC)],
]


def test_a_conversion_keeps_the_bytes_and_damage_does_not():
    found = [set(encoded(group)) for group in GROUPS]
    assert [group for group, own in zip(GROUPS, found, strict=True) if len(own) > 1] == []
    assert len(set(itertools.chain(*found))) == len(GROUPS)


def test_pandas_times_and_torch_tensors_have_the_bytes_of_their_values():
    pd, torch = pytest.importorskip("pandas"), pytest.importorskip("torch")
    theirs = [pd.Timestamp(1), pd.Timedelta(-1), pd.NaT, pd.NA, torch.tensor([[0.5]], dtype=torch.bfloat16)]
    assert encoded(theirs) == [b"m1;", b"u-1;", b"n", b"n", as_documented([[0.5]])]


@pytest.mark.parametrize(
    "value", [object(), pathlib.Path("a"), np.datetime64(1, "ps"), np.timedelta64(1, "M"), range(2)]
)
def test_a_value_that_no_bytes_would_show_whole_is_refused(value):
    with pytest.raises(Unhashable):
        encoded([{"x": [value]}])


def test_what_has_no_slot_is_hashed_as_the_rest():
    rows = [{"a": 1}, {"a": 1, "b": None}, {"a": 1, "b": 2}, {"a": 1, "c": 2}, {}, None, [], [1]]
    found = hashed_rows(rows, Slots([name_hash("a")]))
    assert found[0] == found[1] and found[0].endswith(NOTHING) and len(set(found)) == len(rows) - 1
    assert found == [hashed_rows([row], Slots([name_hash("a")]))[0] for row in rows]
