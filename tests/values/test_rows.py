"""Rows that are lost, invented, moved or changed, under each promise."""

import collections
import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pytest

from dsroundtrip.core.comparison.rows import compare_rows, same_rows
from dsroundtrip.core.pairing.fingerprints import bare_row, fingerprint_of
from values.comparing import A, Point, lines

NOON = dt.datetime(2020, 1, 1, 12, tzinfo=dt.UTC)
ONE, TWO = uuid.UUID(int=1), uuid.UUID(int=2)

TABLE = [
    ("ordered", [], [], []),
    ("ordered", [1, 2, 3], [1, 2, 3], []),
    ("ordered", [1, 2, 3], [1, 9, 3], ["value: int -> int @ [1]"]),
    ("ordered", [1, 2, 3], [1, 1, 3], ["value: int -> int @ [1]"]),
    ("ordered", [1, 2, 3], [2, 3, 4], ["value: int -> int @ [0] [1] [2]"]),
    ("ordered", [1, True], [True, 1], ["type: bool -> int @ [1]", "type: int -> bool @ [0]"]),
    ("ordered", [1, 2, 3], [2, 3], ["lost: row @ [0]"]),
    ("ordered", [1, 2], [], ["lost: row @ [0] [1]"]),
    ("ordered", [], [1], ["extra: row @ [0]"]),
    ("ordered", [1, 2], [1, 1, 2], ["extra: row @ [1]"]),
    ("ordered", [1, 2, 3], [1, 3, 2], ["order: rows @ [1]"]),
    ("ordered", [1, 2], [2.0, 1.0], ["order: rows @ [0]", "type: int -> float @ [0] [1]"]),
    ("ordered", [1, 2, 3], [3, 1], ["lost: row @ [1]", "order: rows @ [0]"]),
    ("ordered", [1, 2, 3], [1, 9], ["lost: row @ [2]", "value: int -> int @ [1]"]),
    ("ordered", [1, 2, 3], [1, 1], ["extra: row @ [1]", "lost: row @ [1] [2]"]),
    # Among equal rows, a loss or a copy is not also a move.
    ("ordered", [1, 2, 1], [2, 1], ["lost: row @ [0]"]),
    ("ordered", [1, 2], [2, 1, 2], ["extra: row @ [0]"]),
    ("ordered", [True, 1, 5], [1, 1], ["lost: row @ [2]", "type: bool -> int @ [0]"]),
    ("ordered", [True, 1], [1], ["lost: row @ [0]"]),
    ("ordered", [ONE, TWO], [TWO], ["lost: row @ [0]"]),
    ("ordered", [np.empty((0, 3)), np.empty(0)], [np.empty(0), np.empty(0)], ["shape: rank @ [0]"]),
    ("unordered", [1, 2, 3], [3, 1, 2], []),
    ("unordered", [1, 1, 2], [2, 1], ["lost: row @ [1]"]),
    ("unordered", [1, 2], [1, 1], ["extra: row @ [1]", "lost: row @ [1]"]),
    ("unordered", [1, 2], [1, 1.0], ["extra: row @ [1]", "lost: row @ [1]"]),
    ("unordered", [[1], [2, 3]], [[2], [1]], ["lost: list item @ [1][1]"]),
    ("unordered", [(1,), (2,)], [[2], [1]], ["type: tuple -> list @ [0] [1]"]),
    (
        "unordered",
        [{"a": 1}, {"b": 1}],
        [{"b": 1.0}, {"a": 1.0}],
        ["type: int -> float @ [0][a]", "type: int -> float @ [1][b]"],
    ),
    ("unordered", [A([[1]]), A([[2]])], [[[2]], [[1]]], ["type: numpy.ndarray -> list @ [0] [1]"]),
    ("unordered", [np.int64(1), np.int64(2)], [2, 1], ["type: numpy.int64 -> int @ [0] [1]"]),
    (
        "unordered",
        [{"a": 1, "b": 0}, {"a": True, "b": 0}],
        [{"b": 0, "a": True}, {"b": 0, "a": 1}],
        ["order: keys @ [0] [1]"],
    ),
    ("unordered", [[1, memoryview(b"")], [True, memoryview(b"")]], [[True, memoryview(b"")], [1, memoryview(b"")]], []),
    ("unordered", [A([[1]], "M8[ns]"), A([[2]], "M8[ns]")], [A([[2]], ">M8[ns]"), A([[1]], ">M8[ns]")], []),
    ("subset", [1, 2, 3], [3, 1], []),
    ("subset", [1, 2, 3], [], []),
    ("subset", [1, 2, 3], [3, 3], ["extra: row @ [1]"]),
    ("subset", [1, 2], [1, 9], ["value: int -> int @ [1]"]),
]
# Two rows that differ, though a loose key would take one for the other.
NEAR_TWINS = {
    "types": [1, True],
    "zeros": [0.0, -0.0],
    "key order": [{"a": 1, "b": 1}, {"b": 1, "a": 1}],
    "empty shapes": [np.empty((0, 3)), np.empty(0)],
    "dtypes": [A([1], "i1"), A([1], "i2")],
    "decimal scale": [Decimal("1.10"), Decimal("1.1")],
    "zones": [NOON, NOON.astimezone(dt.timezone(dt.timedelta(hours=1)))],
    "UUIDs": [ONE, TWO],
    "dataclasses": [Point(1), Point(2)],
    "deques": [collections.deque([1]), collections.deque([2])],
}


@pytest.mark.parametrize(("promise", "wrote", "read", "expected"), TABLE)
def test_rows(promise, wrote, read, expected):
    assert lines(compare_rows(wrote, read, promise)) == expected


@pytest.mark.parametrize("name", NEAR_TWINS)
def test_shuffled_near_twins_are_no_difference(name):
    rows = [{"x": value} for value in NEAR_TWINS[name]]
    assert lines(compare_rows(rows, rows[::-1], "unordered")) == []
    assert lines(compare_rows(rows, rows[1:], "subset")) == []


@pytest.mark.parametrize("name", ["UUIDs", "dataclasses", "deques"])
def test_objects_tell_moved_rows_apart(name):
    one, other = NEAR_TWINS[name]
    assert lines(compare_rows([one, other], [other, one])) == ["order: rows @ [0]"]
    assert lines(compare_rows([(one,), (other,)], [[other], [one]], "unordered")) == ["type: tuple -> list @ [0] [1]"]


def test_byte_order_does_not_confuse_the_pairing():
    assert lines(compare_rows([A([1], ">i2"), A([1], ">i4")], [A([1], "<i4"), A([1], "<i2")], "unordered")) == []


def test_a_difference_names_the_row_that_was_read():
    def read_rows(*arguments):
        return {one.kind: one.read_row for one in compare_rows(*arguments).found.values()}

    assert read_rows([1, 2], [1, 9]) == {"value": 1}
    assert read_rows([1, 2, 3], [3, 2, 1.0]) == {"type": 2, "order": 2}
    assert read_rows([1, 2, 3], [2, 3, 1.0, 3]) == {"type": 2, "extra": 3, "order": 2}
    assert read_rows([1, 2], [2]) == {"lost": None}


def test_times_in_arrays_of_any_rank_are_the_same_rows_in_another_unit():
    assert same_rows([A([[1]], "M8[us]")], [A([[1000]], "M8[ns]")])
    assert not same_rows([A([[1]], "M8[ns]")], [A([[1]])])


def test_same_rows_counts_repeats_and_ignores_order_and_types():
    assert same_rows([1, (2,)], [[2], 1.0])
    assert not same_rows([1], [1, 1])
    assert same_rows([1], [1, 1], subset=True)
    assert not same_rows([1, 1], [1, 2], subset=True)


@pytest.mark.parametrize(("one", "other"), [(0.0, -0.0), ({"a": None}, {}), ([float("nan")], [None])])
def test_a_fingerprint_pairs_rows_that_are_not_equal(one, other):
    assert fingerprint_of(bare_row(one)) == fingerprint_of(bare_row(other))
    assert not same_rows([one], [other])
