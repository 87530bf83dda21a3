"""How much is wrong, how far, and what was read: the measures by which a known fault is told from a worse one."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from dsroundtrip.core.comparison.differences import MOST_FIELDS, OTHER_FIELDS, field_of
from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip.core.comparison.wrongness import content, distance

INF, NAN = float("inf"), float("nan")


class Plain:
    def __init__(self, held):
        self.held = held


def only(wrote, read):
    (found,) = compare_rows(wrote, read).found.values()
    return found


@pytest.mark.parametrize(
    ("wrote", "read", "far", "how"),
    [
        (4, 3, 0.25, ""),
        (3, 4.0, 0.25, ""),
        (Decimal(4), 3, 0.25, ""),
        (4j, 3j, 0.25, ""),
        (1, -1, 1, ""),
        (1e308, -1e308, 1, ""),
        (1.0, 0.9999, 1e-4, ""),
        (1.0, 0.998, 2e-3, ""),
        (5, 0, 1, "zeroed"),
        (0, 5, 1, ""),
        (None, 0.0, 1, "zeroed"),
        (-0.0, 0.0, 1, "zeroed"),
        (5, None, 1, ""),
        (5, "5", 1, "spelled out"),
        ("5", 5, 1, ""),
        (INF, 1.0, 1, ""),
        (1.0, NAN, 1, ""),
        (10**400, 1, 1, ""),
        (np.timedelta64(4, "ns"), np.timedelta64(3, "ns"), 1, ""),
        (dt.date(2020, 1, 1), dt.date(2020, 1, 2), 1, ""),
        ("abcd", "abc", 0.25, "cut short"),
        ("abcd", "aXcd", 0.25, ""),
        ("abcd", "bcd", 0.25, ""),
        ("aaa", "aaaa", 0.25, ""),
        ("abcdefgh", "aXcdefXh", 0.75, ""),
        ("a", "", 1, "cut short"),
        (b"abcd", memoryview(b"ab"), 0.5, "cut short"),
        ("ab", b"ab", 1, "UTF-8"),
    ],
)
def test_how_wrong_one_value_is(wrote, read, far, how):
    assert distance(wrote, read) == pytest.approx(far)
    found = only([wrote], [read])
    assert (found.count, found.rows, found.distance, found.manner) == (1, 1, pytest.approx(far), how)


@pytest.mark.parametrize(
    ("wrote", "read", "far"),
    [([4, 4, 4], [3, 4, -4], 1.25), ([4j, 1, NAN], [3j, 1, 0], 1.25), (["abcd", "a", "b"], ["abcX", "a", "X"], 1.25)],
)
def test_each_wrong_element_of_an_array_counts(wrote, read, far):
    found = only([np.array(wrote)], [np.array(read)])
    assert (found.count, found.rows, found.distance) == (2, 1, far)


def test_text_for_numbers_is_wholly_wrong_either_way():
    numbers, texts = np.array([1, 2]), np.array(["a", "2"])
    assert distance(numbers, texts, each_element=True) == distance(texts, numbers, each_element=True) == 2


def test_what_is_missing_or_reshaped_counts_once_and_has_no_manner():
    lost = only([[1, 2, 3], [1], [1, 2]], [[1], [1], [1]])
    assert (lost.count, lost.rows, lost.distance, lost.manner, lost.read) == (3, 2, 3, "", 0)
    reshaped = only([np.zeros(4)], [np.zeros((2, 2))])
    assert (reshaped.count, reshaped.distance) == (1, 1)
    retyped = only([0], [0.0])
    assert (retyped.manner, retyped.read) == ("", 0)


def test_the_checksums_follow_the_places_and_what_was_read():
    first, other_value, other_place = (only([1, 2], read) for read in ([0, 2], [5, 2], [1, 0]))
    assert first.where == other_value.where != other_place.where
    assert first.read == other_place.read != other_value.read
    assert only([[1]], [[1, 0]]).read != only([[1]], [[1, 5]]).read


def test_an_object_that_rows_share_is_wrong_in_each():
    assert only([Plain(1)] * 2, [Plain(0)] * 2).rows == 2


def test_a_field_has_no_indices_and_keys_that_are_data_count_as_one():
    assert field_of((1, "x", 0, "a b")) == '["x"]["a b"]'
    found = compare_rows([{f"k{n}": 1 for n in range(MOST_FIELDS + 2)}] * 2, [{}] * 2).found
    assert len(found) == MOST_FIELDS + 1 and found["lost", "key", OTHER_FIELDS].count == 4


# Each group is one content.
GROUPS = [
    [1, True, np.int8(1), np.array(1)],
    [1.5, np.float32(1.5)],
    [0.0],
    [-0.0],
    [NAN, -NAN],
    [10**5000],
    [Fraction(1, 10**5000)],
    [Fraction(2, 10**5000 + 1)],
    ["a"],
    [b"a", bytearray(b"a"), memoryview(b"a")],
    [[1, 9], (1, 9), {1, 9}, {9, 1}, np.array([1, 9], object)],
    [[9, 1]],
    [{"a": 1}, {"a": np.int8(1)}],
    [{"a": 2}],
    [np.arange(4)],
    [np.arange(4).reshape(2, 2), np.asfortranarray(np.arange(4).reshape(2, 2))],
    [np.array([2.5], "longdouble"), [Fraction(5, 2)]],
    [dt.datetime(2020, 1, 1), np.datetime64("2020-01-01")],
    [Plain(1), Plain(True)],
    [Plain(2)],
    [range(2)],
    [range(3)],
]


def test_content_is_the_value_without_its_types():
    contents = [{content(value) for value in group} for group in GROUPS]
    assert [len(alike) for alike in contents] == [1] * len(GROUPS) and len(set().union(*contents)) == len(GROUPS)


def test_an_object_that_holds_itself_has_a_content():
    one, other = Plain(None), Plain(None)
    one.held, other.held = one, other
    assert content(one) == content(other)
