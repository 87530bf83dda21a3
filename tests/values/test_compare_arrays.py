"""numpy arrays and scalars, against each other and against Python values."""

import datetime as dt
import math
from types import SimpleNamespace

import numpy as np
import pytest

from dsroundtrip.core.comparison.rows import compare_rows
from values.comparing import A, compared, differences, objects

GRID = np.arange(6.0).reshape(2, 3)
AS_LIST, AS_ARRAY = "type: numpy.ndarray -> list @ .", "type: list -> numpy.ndarray @ ."
ELEMENT = "value: numpy.ndarray element @ "
RECORD = [("n", "i4"), ("v", "f8")]
MASKED, AS_NDARRAY = np.ma.array([1.0, 2.0], mask=[0, 1]), "type: numpy.MaskedArray -> numpy.ndarray @ ."

TABLE = [
    # Memory layout, byte order and the bits of a NaN are no difference.
    (GRID, np.asfortranarray(GRID), []),
    (GRID[::-1, ::2], GRID[::-1, ::2].copy(), []),
    (GRID.astype(">f8"), GRID, []),
    (A([math.nan, 1]), A([-math.nan, 1]), []),
    (A(["NaT", 1], ">M8[s]"), A(["NaT", 1], "M8[s]"), []),
    (np.int64(1), np.longlong(1), []),
    # Values.
    (GRID, np.where(GRID == 5, 0, GRID), [ELEMENT + "[1][2]"]),
    (GRID, GRID.ravel("F").reshape(2, 3), [ELEMENT + "[0][1]"]),
    (A([0.0]), A([-0.0]), [ELEMENT + "[0]"]),
    (A([1], "<i2"), A([256], ">i2"), [ELEMENT + "[0]"]),
    (A([1], "M8[ns]"), A([2], "M8[ns]"), [ELEMENT + "[0]"]),
    (A([1], "g"), A([1], "g") + np.finfo("g").eps, [ELEMENT + "[0]"]),
    (A([(1, 0.5)], RECORD), A([(1, 0.25)], RECORD), [ELEMENT + "[0]"]),
    (np.int8(1), np.int8(2), ["value: numpy.int8 element @ ."]),
    (np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 9], mask=[0, 1], fill_value=7), []),
    (np.ma.array([1, 2], mask=[0, 1]), np.ma.array([3, 2], mask=[0, 1]), ["value: numpy.MaskedArray element @ [0]"]),
    (np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 2]), ["value: numpy.MaskedArray -> numpy.MaskedArray @ ."]),
    (np.ma.masked, np.ma.masked, []),
    (np.ma.array([(1, 0.5)], RECORD, mask=[(1, 0)]), np.ma.array([(2, 0.5)], RECORD, mask=[(1, 0)]), []),
    (np.ma.array([1, 2]), A([1, 2]), ["type: numpy.MaskedArray -> numpy.ndarray @ ."]),
    (A([1, 2]), np.ma.array([1, 2]), ["type: numpy.ndarray -> numpy.MaskedArray @ ."]),
    # A mask must survive, or None or NaN must stand for it.
    (MASKED, A([1.0, 2.0]), [AS_NDARRAY, "value: mask dropped @ [1]"]),
    (MASKED, [1.0, 2.0], ["type: numpy.MaskedArray -> list @ .", "value: mask dropped @ [1]"]),
    (MASKED, [1.0, None], ["type: numpy.MaskedArray -> list @ ."]),
    (MASKED, A([1.0, math.nan]), [AS_NDARRAY]),
    (MASKED, A([3.0, math.nan]), [AS_NDARRAY, ELEMENT + "[0]"]),
    (MASKED, [3.0, None], ["type: numpy.MaskedArray -> list @ .", "value: float -> float @ [0]"]),
    (MASKED[None], objects(A([1.0, math.nan])), [AS_NDARRAY]),
    (MASKED, [1.0], ["value: numpy.MaskedArray -> list @ ."]),
    (MASKED, None, ["value: numpy.MaskedArray -> None @ ."]),
    (A([1.0, 2.0]), MASKED, ["value: numpy.ndarray -> numpy.MaskedArray @ ."]),
    # A matrix holds what an array does.
    (GRID.view(np.matrix), GRID, ["type: numpy.matrix -> numpy.ndarray @ ."]),
    (GRID.view(np.matrix), GRID.tolist(), ["type: numpy.matrix -> list @ ."]),
    (GRID.tolist(), GRID.view(np.matrix), ["type: list -> numpy.matrix @ ."]),
    # Dtypes.
    (A([0.1], "f4"), A([0.1], "f4").astype("f8"), ["dtype: float32 -> float64 @ ."]),
    (A([0.1]), A([0.1], "f4"), ["dtype: float64 -> float32 @ .", ELEMENT + "[0]"]),
    (A([2**64 - 1], "u8"), A([-1]), ["dtype: uint64 -> int64 @ .", ELEMENT + "[0]"]),
    (A([2**53 + 1]), A([2**53], "f8"), ["dtype: int64 -> float64 @ .", ELEMENT + "[0]"]),
    (A([True]), A([1], "u1"), ["dtype: bool -> uint8 @ ."]),
    (A([1], "M8[s]"), A([1000], "M8[ms]"), ["dtype: datetime64[s] -> datetime64[ms] @ ."]),
    (A([1], "M8[s]"), A([1], "m8[s]"), ["dtype: datetime64[s] -> timedelta64[s] @ .", ELEMENT + "[0]"]),
    (A(["a"], "U3"), A(["a"]), ["dtype: <U3 -> <U1 @ ."]),
    (np.float32(1), np.float64(1), ["dtype: float32 -> float64 @ ."]),
    (np.int8(1), A(1, "i1"), ["type: numpy.int8 -> numpy.ndarray @ ."]),
    (A(1, "i1"), np.int8(1), ["type: numpy.ndarray -> numpy.int8 @ ."]),
    # Text of any length, which lies outside the array.
    (A(["a" * 40], "T"), A(["a" * 40], "T"), []),
    (A(["a" * 40], "T"), A(["b" * 40], "T"), [ELEMENT + "[0]"]),
    (A(["a"], "T"), A(["a"]), ["dtype: StringDType() -> <U1 @ ."]),
    (A(["a"], "T"), ["a"], [AS_LIST]),
    # Shapes.
    (GRID, GRID.reshape(3, 2), ["shape: extent @ ."]),
    (GRID, GRID.ravel(), ["shape: rank @ ."]),
    (GRID, GRID.T, ["shape: extent @ .", ELEMENT + "."]),
    (GRID, GRID[:, 1:], ["shape: extent @ ."]),
    (GRID.astype(">f8"), GRID[:, 1:], ["shape: extent @ ."]),
    (np.empty((0, 3)), np.empty(0), ["shape: rank @ ."]),
    (A(1), A([1]), ["shape: rank @ ."]),
    (A([1, 2], "f4"), A([1, 2], "f4").view("i8"), ["dtype: float32 -> int64 @ .", "shape: extent @ .", ELEMENT + "."]),
    # Arrays of objects.
    (objects(1, "a", None), objects(1, "a", None), []),
    (objects(1, [2]), objects(True, [3]), ["type: int -> bool @ [0]", "value: int -> int @ [1][0]"]),
    (objects(1, 2), objects(1, 2).reshape(1, 2), ["shape: rank @ ."]),
    (objects(1, 2), A([1, 2]), ["dtype: object -> int64 @ ."]),
    (A([1, 2]), objects(1, 2), ["dtype: int64 -> object @ ."]),
    (objects(1, None), [1, 0], [AS_LIST, "value: None -> int @ [1]"]),
    ([1, None], objects(1, None), [AS_ARRAY]),
    ([[1], [2, 3]], objects(A([1]), A([2, 3])), ["type: list -> numpy.ndarray @ [0] [1] ."]),
    ([1], objects(True), ["type: int -> bool @ [0]", AS_ARRAY]),
    # An array that comes back as Python values.
    (GRID, GRID.tolist(), [AS_LIST]),
    (GRID, [[0.0, 1.0, 2.0], [3.0, 9.0]], ["lost: list item @ [1][2]", AS_LIST, "value: float -> float @ [1][1]"]),
    (GRID, [[0.0, 1.0, 2.0]], ["lost: list item @ [1]", AS_LIST]),
    (A([1, 2]), [], ["lost: list item @ [0] [1]", AS_LIST]),
    (A([1, 2], "i1"), [1, 2], ["dtype: int8 -> int64 @ .", AS_LIST]),
    (A([[1]], "i1"), [[1]], ["dtype: int8 -> int64 @ [0]", AS_LIST]),
    (A([1, 2]), [1.0, 2.0], ["dtype: int64 -> float64 @ .", AS_LIST]),
    (A([0.5, math.nan]), [0.5, None], [AS_LIST, "value: float -> None @ [1]"]),
    (A(["a", "bc"]), ["a", "bc"], [AS_LIST]),
    (A([], "i1"), [], [AS_LIST]),
    (A([], "i1"), [1], ["extra: list item @ [0]", AS_LIST]),
    (np.empty((0, 3)), [], ["shape: rank @ .", AS_LIST]),
    (np.empty((2, 0)), [[], []], [AS_LIST]),
    (A([1]), None, ["value: numpy.ndarray -> None @ ."]),
    (A([1]), 1, ["value: numpy.ndarray -> int @ ."]),
    (A(1), [1], ["value: numpy.ndarray -> list @ ."]),
    (A((1, 0.5), RECORD), [1, 0.5], ["value: numpy.ndarray -> list @ ."]),
    (A((1, 0.5), RECORD), (1, 0.5), ["value: numpy.ndarray -> tuple @ ."]),
    (np.int64(1), 1, ["type: numpy.int64 -> int @ ."]),
    (np.int64(1), 2, ["value: numpy.int64 -> int @ ."]),
    (np.float32(0), 0.0, ["dtype: float32 -> float64 @ .", "type: numpy.float32 -> float @ ."]),
    (np.float32(0.1), 0.1, ["value: numpy.float32 -> float @ ."]),
    (np.datetime64(1, "ns"), 1, ["value: numpy.datetime64 -> int @ ."]),
    # Python values that come back as an array.
    ([[1, 2]], A([[1, 2]]), [AS_ARRAY]),
    ([1, 2, 3], A([1, 9]), ["lost: list item @ [2]", AS_ARRAY, "value: int -> numpy.int64 @ [1]"]),
    ([0.5], A([0.5], "f4"), ["dtype: float64 -> float32 @ [0]", AS_ARRAY]),
    ([True], A([1]), ["dtype: bool -> int64 @ [0]", AS_ARRAY]),
    ([1.5, None], A([1.5, math.nan]), [AS_ARRAY, "value: None -> numpy.float64 @ [1]"]),
    ([2**63], A([2**63], "u8"), [AS_ARRAY]),
    ([2**63 - 1], A([2**63 - 1]), [AS_ARRAY]),
    ([1e19], A([1e19]), [AS_ARRAY]),
    ({1, 2}, A([2, 1]), ["type: set -> numpy.ndarray @ ."]),
    ({1, 2}, A([2]), ["lost: set member @ .", "type: set -> numpy.ndarray @ ."]),
    ({1}, np.int64(1), ["value: set -> numpy.int64 @ ."]),
    ([1], np.int64(1), ["value: list -> numpy.int64 @ ."]),
    (1, A([1]), ["value: int -> numpy.ndarray @ ."]),
    ("a", np.str_("a"), ["type: str -> numpy.str_ @ ."]),
    ("a\x00", A("a\x00"), ["type: str -> numpy.ndarray @ .", "value: str -> numpy.ndarray @ ."]),
    (None, np.datetime64("NaT", "s"), ["type: None -> numpy.datetime64 @ ."]),
]


@pytest.mark.parametrize(("wrote", "read", "expected"), TABLE)
def test_differences(wrote, read, expected):
    assert compared(wrote, read) == expected


def test_long_doubles_follow_the_rules_for_floats():
    assert compared(A([math.nan], "g"), A([-math.nan], "g")) == []
    assert compared(A([1], "g") + np.finfo("g").eps, A([1.0]))[-1] == ELEMENT + "[0]"
    assert compared(A([0.0], "g"), A([-0.0], "g")) == [ELEMENT + "[0]"]


@pytest.mark.parametrize("unit", ["W", "D", "h", "m", "s", "ms", "us", "ns", "7ns"])
def test_a_time_is_the_same_value_in_each_unit(unit):
    span = dt.timedelta(weeks=3)
    moment = dt.datetime(1970, 1, 1) + span
    for python, numpy in [(span, np.timedelta64(span)), (moment, np.datetime64(moment))]:
        converted = numpy.astype(f"{numpy.dtype.char}8[{unit}]")
        assert not differences(python, converted).harmed
        assert differences(python, converted + np.timedelta64(1, unit)).harmed


def test_each_part_of_a_duration_counts():
    assert not differences(dt.timedelta(1, 2, 3), np.timedelta64(86_402_000_003, "us")).harmed
    assert differences(np.timedelta64(1, "M"), np.timedelta64(2, "M")).harmed


@pytest.mark.parametrize(
    ("wrote", "read", "expected"),
    [
        ([1, 2], A([1, 2]), []),
        (1, np.int64(1), []),
        (A([1, 2]), [1, 2], []),
        (GRID, objects(*GRID), []),
        (A(["a"], "U3"), A(["a"]), []),
        (A(["a"]), A([b"a"]), ["dtype: <U1 -> |S1 @ .", ELEMENT + "[0]"]),
        (A([1], "i1"), A([1]), ["dtype: int8 -> int64 @ ."]),
        (True, np.int64(1), ["dtype: bool -> int64 @ ."]),
        ((1,), [1], ["type: tuple -> list @ ."]),
        ([1e200], A([math.inf], "f4"), ["dtype: float64 -> float32 @ [0]", "value: float -> numpy.float32 @ [0]"]),
    ],
)
def test_a_promise_of_arrays_excuses_the_container_only(wrote, read, expected):
    assert compared(wrote, read, arrays_promised=True) == expected


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ([0.0] * 500, []),
        ([0.0] * 499 + [-0.0], ["value: float -> float @ [299][499]"]),
        ([0.0] * 499, ["lost: list item @ [299][499]"]),
        ([0] * 500, ["dtype: float64 -> int64 @ [299]"]),
    ],
    ids=["same", "value", "lost", "dtype"],
)
def test_the_last_row_of_a_large_array_is_compared(last, expected):
    rows = [*[[0.0] * 500] * 299, last]
    assert [line for line in compared(np.zeros((300, 500)), rows) if line != AS_LIST] == expected


def test_nine_or_more_elements_keep_their_dtype_check():
    assert compared([0.5] * 9, A([0.5] * 9, "f4"))[0].startswith("dtype: float64 -> float32 @ [0]")


def test_an_object_that_only_looks_like_an_array_is_not_converted():
    lookalike = SimpleNamespace(dtype="f4", numpy=None, detach=None)
    assert compared(lookalike, SimpleNamespace(dtype="f8", numpy=None, detach=None)) == ["value: str -> str @ [dtype]"]


def schema_of(element):
    """The parts of a schema that `dtype_at` reads, for one list field. test_compare_libraries.py uses real ones."""
    field = SimpleNamespace(type=SimpleNamespace(value_type=element))
    return SimpleNamespace(get_field_index=lambda name: 0 if name == "x" else -1, field=lambda name: field)


@pytest.mark.parametrize(
    ("array", "stored", "expected"),
    [
        (A([0.5], "f4"), "float", []),
        (A([0.5], "f4"), "double", [("float32 -> float64", "stored dtype")]),
        (A([], "i1"), "null", [("int8 -> null", "stored dtype")]),
        (A(["a"]), "large_string", []),
        (A([b"a"]), "string", [("|S1 -> string", "stored dtype")]),
    ],
)
def test_an_array_read_as_a_list_has_the_stored_dtype(array, stored, expected):
    found = differences({"x": array}, {"x": array.tolist()}, stored=lambda: schema_of(stored)).found.values()
    assert [(one.detail, one.aspect) for one in found if one.kind != "type"] == expected


def test_a_declared_type_replaces_the_natural_dtype():
    def dtypes(read):
        return compared({"x": [0.5]}, {"x": read}, arrays_promised=True, declared=schema_of("float"))

    assert dtypes(A([0.5], "f4")) == []
    assert dtypes(A([0.5], "f8")) == ["dtype: float32 -> float64 @ [x][0]"]


def test_the_shortcut_for_large_arrays_misses_nothing():
    wrote = np.arange(1200).reshape(600, 2)
    rows = wrote.tolist()

    def found(read):
        return {(kind, difference.paths[0]) for (kind, *_), difference in compare_rows([wrote], [read]).found.items()}

    container = ("type", (0,))
    assert found(rows) == {container}
    assert found([*rows[:-1], [1198, 0]]) == {container, ("value", (0, 599, 1))}
    assert found([*rows[:-2], [1196], [1197, 1198, 1199]]) >= {("lost", (0, 598, 1)), ("extra", (0, 599, 2))}
    assert found([*rows[:-1], {1198: 0, 1199: 0}]) == {container, ("value", (0, 599))}
