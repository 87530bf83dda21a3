"""Python values: each kind of difference, with its path, and nothing where there is none."""

import array
import collections
import copy
import datetime as dt
import enum
import math
import struct
import uuid
import zlib
from decimal import Decimal
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from dsroundtrip.core.comparison.differences import MOST_PATHS
from values.comparing import A, Opaque, Point, compared, differences

Colour = enum.Enum("Colour", "RED BLUE")
Pair = collections.namedtuple("Pair", "a b")
OTHER_NAN = struct.unpack("d", struct.pack("Q", 0xFFF8000000000001))[0]
NOON = dt.datetime(2020, 1, 1, 12)
UTC_NOON = NOON.replace(tzinfo=dt.UTC)
PLUS_ONE = dt.timezone(dt.timedelta(hours=1))
ONE, TWO = uuid.UUID(int=1), uuid.UUID(int=2)


class Wrapper:
    """Its == gives whatever its content's does: a numpy bool, an array or an error."""

    def __init__(self, content):
        self.content = content

    def __eq__(self, other):
        return self.content == other.content


class EqualToAll:
    def __eq__(self, other):
        return True


SAME = [
    *(None, True, 1, 0.0, -0.0, math.nan, "a", b"a", complex(math.nan, -0.0), Decimal("1.10"), Decimal("sNaN")),
    *(NOON, UTC_NOON, NOON.date(), NOON.time(), dt.timedelta(1), ONE, Colour.RED, range(3), [], {}, (), set()),
    *({"a": [1, (2, {3: None})]}, {1, None, (2, "a")}, [math.nan] * 9, collections.deque([1]), {(1, 2): 0, 0.0: 1}),
    *(Point(math.nan, A([1, 2])), SimpleNamespace(x=[float("nan")], y=A([1, 2])), Wrapper(np.int8(1))),
]
TABLE = [
    (1, 2, ["value: int -> int @ ."]),
    ("a", "a\x00", ["value: str -> str @ ."]),
    ("\xe9", "e\u0301", ["value: str -> str @ ."]),
    (b"a", b"b", ["value: bytes -> bytes @ ."]),
    (b"a", memoryview(b"b"), ["value: bytes -> memoryview @ ."]),
    ("a", b"a", ["value: str -> bytes @ ."]),
    (1, "1", ["value: int -> str @ ."]),
    (None, 0, ["value: None -> int @ ."]),
    (None, math.nan, ["value: None -> float @ ."]),
    ([], None, ["value: list -> None @ ."]),
    ("ab", ["a", "b"], ["value: str -> list @ ."]),
    ({}, [], ["value: dict -> list @ ."]),
    ([], {}, ["value: list -> dict @ ."]),
    (True, 1, ["type: bool -> int @ ."]),
    (1, 1.0, ["type: int -> float @ ."]),
    (b"a", memoryview(b"a"), ["type: bytes -> memoryview @ ."]),
    (bytearray(b"a"), b"a", ["type: bytearray -> bytes @ ."]),
    # Numbers.
    (math.nan, OTHER_NAN, []),
    (0.0, -0.0, ["value: float -> float @ ."]),
    (-0.0, 0, ["value: float -> int @ ."]),
    (math.nan, -0.0, ["value: float -> float @ ."]),
    (-1.0, -2.0, ["value: float -> float @ ."]),
    (0.1, math.nextafter(0.1, 1), ["value: float -> float @ ."]),
    (2**53 + 1, float(2**53), ["value: int -> float @ ."]),
    (1 + 0j, 1.0, ["type: complex -> float @ ."]),
    (1 + 1j, 1.0, ["value: complex -> float @ ."]),
    (1 + 0j, complex(1, -0.0), ["value: complex -> complex @ ."]),
    (Decimal("1.10"), Decimal("1.1"), ["dtype: decimal scale @ ."]),
    (Decimal("0.1"), 0.1, ["value: Decimal -> float @ ."]),
    (Decimal("0.50"), 0.5, ["type: Decimal -> float @ ."]),
    (0.5, Decimal("0.50"), ["type: float -> Decimal @ ."]),
    (Decimal("NaN"), math.nan, ["type: Decimal -> float @ ."]),
    (Decimal("NaN"), Decimal(1), ["value: Decimal -> Decimal @ ."]),
    # Times.
    (NOON, NOON.replace(microsecond=1), ["value: datetime -> datetime @ ."]),
    (UTC_NOON, NOON, ["value: datetime -> datetime @ ."]),
    (UTC_NOON, NOON.replace(tzinfo=PLUS_ONE), ["value: datetime -> datetime @ ."]),
    (UTC_NOON, UTC_NOON.astimezone(PLUS_ONE), ["dtype: time zone @ ."]),
    (NOON.replace(tzinfo=ZoneInfo("Europe/Berlin")), NOON.replace(tzinfo=PLUS_ONE), ["dtype: time zone @ ."]),
    (UTC_NOON, NOON.replace(tzinfo=ZoneInfo("UTC")), []),
    (NOON, NOON.date(), ["value: datetime -> date @ ."]),
    (NOON.replace(hour=0), NOON.date(), ["type: datetime -> date @ ."]),
    (NOON.date(), NOON.replace(hour=0), ["type: date -> datetime @ ."]),
    (dt.time(1, tzinfo=PLUS_ONE), dt.time(0, tzinfo=dt.UTC), ["value: time -> time @ ."]),
    (dt.time(1, tzinfo=PLUS_ONE), dt.time(1), ["value: time -> time @ ."]),
    (dt.timedelta(0), dt.datetime(1970, 1, 1), ["value: timedelta -> datetime @ ."]),
    # Sequences. Those of more than eight items take a quicker path.
    ([1, 2, 3], [1], ["lost: list item @ [1] [2]"]),
    ((1, 2), (1,), ["lost: tuple item @ [1]"]),
    ([1.5], [1.5, 0.0, 0.0], ["extra: list item @ [1] [2]"]),
    ([1, 2], [2, 1], ["value: int -> int @ [0] [1]"]),
    ((1, (2,)), [1, [3]], ["type: tuple -> list @ [1] .", "value: int -> int @ [1][0]"]),
    (Pair(1, 2), (1, 2), ["type: Pair -> tuple @ ."]),
    (collections.deque([1, 2]), [2, 1], ["type: deque -> list @ .", "value: int -> int @ [0] [1]"]),
    ([0.0] * 9, [0.0] * 8 + [-0.0], ["value: float -> float @ [8]"]),
    ([0.5] * 10, [0.5] * 9, ["lost: list item @ [9]"]),
    ([1] * 9, [1] * 8 + [True], ["type: int -> bool @ [8]"]),
    ([1] * 9, [1] * 8 + [2], ["value: int -> int @ [8]"]),
    ([True, *[1] * 8], [1, True, *[1] * 7], ["type: bool -> int @ [0]", "type: int -> bool @ [1]"]),
    ([[1]] * 9, [[1]] * 8 + [[True]], ["type: int -> bool @ [8][0]"]),
    # Mappings.
    ({"a": 1, "b": None}, {"a": 1}, ["lost: key @ [b]"]),
    ({"a": 1}, {"b": None, "a": 1}, ["extra: key @ [b]"]),
    ({1: 0}, {"1": 0}, ["extra: key @ [1]", "lost: key @ [1]"]),
    ({"a": 1, "b": 2}, {"b": 2, "a": 1}, ["order: keys @ ."]),
    ({"a": 1, 2: 2}, {2: 2, "a": 1}, ["order: keys @ ."]),
    ({"b": 20, "a": 10}, {"a": 20, "b": 10}, ["order: keys @ .", "value: int -> int @ [a]", "value: int -> int @ [b]"]),
    ({1: 0}, {True: 0}, ["type: key int -> bool @ ."]),
    ({(1,): 0}, {(True,): 0}, ["type: tuple key @ ."]),
    ({0.0: 0}, {-0.0: 0}, ["value: float key @ ."]),
    ({math.nan: 0, (math.nan,): 1, "a": 2}, {OTHER_NAN: 0, (OTHER_NAN,): 1, "a": 2}, []),
    ({math.nan: 0, OTHER_NAN: 1}, {float("nan"): 0, float("nan"): 1}, []),
    ({math.nan: 0}, {OTHER_NAN: 1}, ["value: int -> int @ [float(nan)]"]),
    ({math.nan: 0}, {None: 0}, ["extra: key @ [None]", "lost: key @ [float(nan)]"]),
    ({Opaque(): 0}, {Opaque(): 0}, []),
    (collections.OrderedDict(a=1), {"a": 2}, ["type: OrderedDict -> dict @ .", "value: int -> int @ [a]"]),
    ({"a": 1}, collections.defaultdict(int), ["lost: key @ [a]", "type: dict -> defaultdict @ ."]),
    # Sets.
    ({1, 2}, [2, 1], ["type: set -> list @ ."]),
    ([2, 1, 1], {1, 2}, ["lost: set member @ .", "type: list -> set @ ."]),
    ({1}, {1, 2}, ["extra: set member @ ."]),
    ({0.0}, {-0.0}, ["extra: set member @ .", "lost: set member @ ."]),
    ({1}, {True}, ["type: set member @ ."]),
    ({frozenset({1})}, {frozenset({True})}, ["type: set member @ ."]),
    ({frozenset({1})}, {frozenset({2})}, ["extra: set member @ .", "lost: set member @ ."]),
    ({b"a"}, [bytearray(b"a")], ["type: set -> list @ .", "type: set member @ ."]),
    ({Point}, {Point}, []),
    ({Opaque()}, {Opaque()}, []),
    # Other objects.
    (Point(1, [2]), Point(True, []), ["lost: list item @ [y][0]", "type: int -> bool @ [x]"]),
    (Point(1), {"x": 1, "y": 0}, ["type: Point -> dict @ ."]),
    (Point(1), [1, 0], ["value: Point -> list @ ."]),
    (Point, Point, []),
    (SimpleNamespace(x=0.0), SimpleNamespace(x=-0.0), ["value: float -> float @ [x]"]),
    (array.array("b", [1]), array.array("b", [2]), ["value: array -> array @ ."]),
    (1, Wrapper(1), ["value: int -> Wrapper @ ."]),
    (EqualToAll(), 1, ["value: EqualToAll -> int @ ."]),
    (1, EqualToAll(), ["value: int -> EqualToAll @ ."]),
    (np.int64(1), EqualToAll(), ["value: numpy.int64 -> EqualToAll @ ."]),
    (ONE, TWO, ["value: UUID -> UUID @ ."]),
    (ONE, str(ONE), ["value: UUID -> str @ ."]),
    (Opaque(), Point(1), ["value: Opaque -> Point @ ."]),
    (Colour.RED, Colour.BLUE, ["value: Colour -> Colour @ ."]),
    (Wrapper(np.int8(1)), Wrapper(np.int8(2)), ["value: Wrapper -> Wrapper @ ."]),
    (Opaque(), Opaque(), []),
    (Wrapper(A([1, 2])), Wrapper(A([1, 3])), ["value: numpy.ndarray element @ [content][1]"]),
    (Wrapper(A([1, 2])), Wrapper(A([1, 2, 3])), ["shape: extent @ [content]"]),
]


@pytest.mark.parametrize("value", SAME)
def test_a_copy_is_no_difference(value):
    assert compared(value, copy.deepcopy(value)) == []


@pytest.mark.parametrize(("wrote", "read", "expected"), TABLE)
def test_differences(wrote, read, expected):
    assert compared(wrote, read) == expected


def test_set_members_of_other_types_are_compared():
    assert compared({ONE}, {TWO}) == ["extra: set member @ .", "lost: set member @ ."]


def test_a_common_difference_does_not_hide_the_others():
    wrote = {"id": 1, "tags": ["a", "b"], "score": 0.0, "note": "x"}
    read = {"id": np.int64(1), "score": -0.0, "tags": ("a",), "new": 1}
    assert compared(wrote, read) == [
        "extra: key @ [new]",
        "lost: key @ [note]",
        "lost: list item @ [tags][1]",
        "order: keys @ .",
        "type: int -> numpy.int64 @ [id]",
        "type: list -> tuple @ [tags]",
        "value: float -> float @ [score]",
    ]


@pytest.mark.parametrize(
    ("wrote", "read", "expected"),
    [
        (["a"], ["b"], ("value", '"a"', '"b"')),
        ([1, 2], [1], ("presence", "2", "")),
        ([1], [1, None], ("presence", "", "None")),
        ({"a": 1, "b": 1}, {"b": 1, "a": 1}, ("key order", '["a", "b"]', '["b", "a"]')),
        (A([[1, 2]]), A([[1], [2]]), ("shape", "(1, 2)", "(2, 1)")),
        (A([1, 2]), A([1, 3]), ("value", "2", "3")),
        (A([1], "int8"), A([1]), ("dtype", '"int8"', '"int64"')),
    ],
)
def test_a_difference_shows_both_sides(wrote, read, expected):
    [found] = differences(wrote, read).found.values()
    assert (found.aspect, found.expected, found.actual) == expected


def test_places_past_the_listed_ones_are_counted_and_change_the_checksum():
    def found(read):
        return differences([1] * 40, read).found["value", "int -> int", ""]

    one, other = found([2] * 38 + [1, 2]), found([2] * 38 + [2, 1])
    assert one.paths == other.paths == [(0, index) for index in range(MOST_PATHS)]
    assert one.count == other.count == 39
    assert one.where != other.where


def test_the_checksum_of_a_place_never_changes_since_baselines_hold_it():
    assert differences({"x": [1]}, {"x": [2]}).checksums["value", "int -> int"] == zlib.crc32(b"(0, 'x', 0)")


def test_an_empty_array_that_lost_its_axes_shows_both_shapes():
    found = differences(np.empty((0, 3)), []).found["shape", "rank", ""]
    assert (found.expected, found.actual) == ("(0, 3)", "(0,)")


@pytest.mark.parametrize(
    ("wrote", "read", "harmed"),
    [(1, 2, True), ([1], [], True), ([], [1], True), (A([1]), A([[1]]), True), (1, 1.0, False), (1, 1, False)],
)
def test_harm_is_a_change_of_content(wrote, read, harmed):
    assert differences(wrote, read).harmed is harmed
