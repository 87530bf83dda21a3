"""The shortcuts for long lists of numbers find just what a look at each number finds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsroundtrip.core.comparison import change_type, compare, float_lists
from dsroundtrip.core.comparison.change_type import of_change
from dsroundtrip.core.comparison.compare import Expectations
from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip.core.values.structure import columns, holds, layout
from dsroundtrip.core.values.tagged import decode, encode

SEEDED = settings(derandomize=True, database=None, max_examples=40, deadline=None)
NUMBERS = [st.integers(-(2**40), 2**62), st.floats(), st.booleans()]
LISTS = st.one_of([st.lists(numbers, min_size=9, max_size=30) for numbers in NUMBERS])


def findings(wrote, read):
    found = compare_rows(wrote, read, expectations=Expectations(arrays_promised=True))
    return repr(sorted(found.found.items())), found.checksums


@pytest.mark.parametrize("library", ["numpy", "torch"])
@SEEDED
@given(st.lists(LISTS, min_size=1, max_size=2), st.sampled_from(["int64", "int32", "float64", "float32", "bool"]))
def test_a_list_against_an_array(library, lists, dtype):
    convert = np.asarray if library == "numpy" else pytest.importorskip("torch").from_numpy
    with np.errstate(all="ignore"):
        read = [{"x": convert(np.array(numbers).astype(dtype))} for numbers in lists]
    wrote = [{"x": numbers} for numbers in lists]
    quick = findings(wrote, read)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compare, "are_many_numbers", lambda *_: False)
        assert findings(wrote, read) == quick


INTS = st.one_of(st.integers(-3, 3), st.integers(2**25, 2**25 + 9), st.integers(-(2**53), 2**53))


@settings(SEEDED, max_examples=150)
@given(st.lists(st.lists(st.tuples(INTS, INTS), min_size=9, max_size=40), min_size=1, max_size=2), st.integers(0, 2))
def test_ints_against_other_ints(lists, cut):
    wrote = [{"x": [one for one, _ in pairs]} for pairs in lists]
    read = [{"x": [other for _, other in pairs[cut:]]} for pairs in lists]
    quick = findings(wrote, read)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compare, "are_small_ints", lambda _: False)
        assert findings(wrote, read) == quick


def test_one_wrong_number_among_many_is_found():
    read = np.arange(100)
    read[57] = 0
    (found,) = compare_rows([list(range(100))], [read], expectations=Expectations(True)).found.values()
    assert (found.kind, found.paths) == ("value", [(0, 57)])


def test_an_odd_item_among_many_numbers_is_seen():
    plain, odd = encode([*range(50), 1]), encode([*range(50), b"a"])
    assert decode(odd)[-1] == b"a"
    assert holds([odd], "bytes") and not holds([plain], "bytes")
    assert len({layout(plain), layout(odd), layout(encode([*range(50), None]))}) == 3
    assert columns([plain])[("*",)] == [*range(50), 1]


def _bfloat16(floats):
    return (floats.astype("float32").view("uint32") & 0xFFFF0000).view("float32")


CHANGES = {
    "float32": lambda floats: floats.astype("float32"),
    "float16": lambda floats: floats.astype("float16"),
    "bfloat16": _bfloat16,
    "three places": lambda floats: np.round(floats, 3),
    "six places": lambda floats: np.round(floats, 6),
    "ten places": lambda floats: np.round(floats, 10),
    "whole": np.trunc,
    "zeroed": np.zeros_like,
    "noise": lambda floats: floats * (1 + 1e-6),
    "at the limit": lambda floats: floats * (1 - 2**-8),
    "others": lambda floats: floats[::-1],
}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_floats_with_one_change_have_one_manner(dtype):
    random = np.random.default_rng(0)
    floats = random.normal(size=400) * 10.0 ** random.integers(-12, 7, 400)
    floats = np.array(
        [*floats, *np.round(floats[:100], 4), 0.0, -0.0, np.nan, np.inf, 1e308, 5e-324, 65519.0, 1e17 / 3]
    )
    with np.errstate(all="ignore"):
        wrote = np.tile(floats.astype(dtype), len(CHANGES))
        read = np.concatenate([change(floats.astype(dtype)).astype(dtype) for change in CHANGES.values()])
    changes = float_lists.changes(wrote.astype(float), read.astype(float))
    assert ((changes != float_lists.SAME) == float_lists.differ(wrote, read)).all()
    sorted_changes = set(changes.tolist()) - {float_lists.SAME, float_lists.ALONE}
    assert len(sorted_changes) >= 7
    for change in sorted_changes:
        assert len({*map(of_change, wrote[changes == change], read[changes == change])}) == 1, change


@settings(SEEDED, max_examples=100)
@given(st.lists(st.floats(), min_size=9, max_size=30), st.sampled_from(sorted(CHANGES)), st.integers(0, 1), st.data())
def test_floats_against_other_floats(floats, change, cut, data):
    wrote_as, read_as = (data.draw(st.sampled_from([list, np.array])) for _ in range(2))
    with np.errstate(all="ignore"):
        changed = CHANGES[change](np.array(floats)).tolist()
    rows = [{"x": wrote_as(floats)}], [{"x": read_as(changed[: len(floats) - cut])}]
    quick = findings(*rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compare, "holds_floats", lambda *_: False)
        for module in (compare, change_type):
            patch.setattr(module, "are_floats", lambda *_: False)
        assert findings(*rows) == quick
