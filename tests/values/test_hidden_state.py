"""Values that == calls equal, and that are not."""

import array
import collections
import copy
import datetime as dt

import pytest

from dsroundtrip.core.values import object_views, views
from dsroundtrip.worker.verifying.fast_equality import are_identical
from values.comparing import compared

NIGHT = dt.datetime(2021, 10, 31, 2, 30)
PAIRS = [
    (array.array("d", [1, 0.0]), array.array("d", [1, -0.0]), "value: float -> float @ [x][1]"),
    (collections.UserList([0.0]), collections.UserList([-0.0]), "value: float -> float @ [x][0]"),
    (NIGHT.replace(fold=1), NIGHT, "value: datetime -> datetime @ [x]"),
    (NIGHT.time(), NIGHT.time().replace(fold=1), "value: time -> time @ [x]"),
]


@pytest.mark.parametrize(("wrote", "read", "expected"), PAIRS)
def test_the_comparison_and_its_shortcut_tell_them_apart(wrote, read, expected):
    assert compared({"x": wrote}, {"x": read}) == [expected]
    assert not are_identical(wrote, read)
    assert compared({"x": read}, {"x": copy.deepcopy(read)}) == []


@pytest.mark.parametrize("plain", [views.plain, object_views.plain])
def test_a_script_sees_a_fold(plain):
    assert plain({"x": NIGHT.replace(fold=1)}) != plain({"x": NIGHT})


def test_an_array_keeps_its_item_size():
    assert compared({"x": array.array("d", [1])}, {"x": array.array("f", [1])}) == ["dtype: float64 -> float32 @ [x]"]


def test_a_fold_that_changes_no_instant_is_no_difference():
    assert compared({"x": NIGHT.replace(tzinfo=dt.UTC, fold=1)}, {"x": NIGHT.replace(tzinfo=dt.UTC)}) == []
