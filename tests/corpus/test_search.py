"""What `explore` draws, and the constants that it reads from a library's source."""

from collections import Counter

import pytest

from dsroundtrip.core.values.structure import holds
from dsroundtrip.corpus.constants import read_constants
from dsroundtrip.corpus.search import Search


def constants_of(source, folder):
    (folder / "library.py").write_text(source)
    return read_constants([folder])


@pytest.mark.parametrize(
    ("source", "number"),
    [("x == -(2**31)", -(2**31)), ("LIMIT = 64 << 20", 64 << 20), ("x < 8 * 1024 - 1", 8191), ("x[:32_767]", 32_767)],
)
def test_a_limit_is_read_however_it_is_spelled(source, number, tmp_path):
    assert number in constants_of(source, tmp_path).numbers


def test_arithmetic_too_large_to_work_out_is_left(tmp_path):
    assert constants_of("x == 9**9**9**9 or x == 1 << -1", tmp_path).numbers == [-1, 1, 9, 9**9]


def test_messages_are_not_constants(tmp_path):
    assert constants_of("print('done')\nif name.endswith('.wav'): pass", tmp_path).texts == [".wav"]


def test_a_slow_family_gives_way_at_once():
    search, taken = Search(["ragged-lists", "edge-text"], "1", None), Counter()
    for _ in range(60):
        if example := search.next():
            taken[example.family] += 1
            search.report(example, "no finding", 1000 if example.family == "ragged-lists" else 0)
    assert taken["ragged-lists"] <= 1 < taken["edge-text"]


def test_mutants_of_subclassed_arrays_are_not_pickled(tmp_path):
    """A pickle of numpy 2 does not load in a cell with numpy 1."""
    search = Search(["arrays-subclasses"], "1", constants_of("x == 3 or y == 'a'", tmp_path))
    rows = [row for _ in range(40) if (example := search.next()) for row in example.cases[0].samples]
    assert holds(rows, "masked")
    assert not holds(rows, "pickle")


def test_no_example_comes_twice():
    search = Search(["row-counts"], "1", None)
    ids = [example.id for _ in range(100) if (example := search.next())]
    assert 3 < len(ids) == len(set(ids)) < 100
