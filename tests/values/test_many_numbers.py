"""The shortcuts for long lists of numbers find just what a look at each number finds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsroundtrip.core.comparison import compare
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
