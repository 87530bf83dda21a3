"""What `mutated` and `wild_samples` can reach."""

import copy
import uuid

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dsroundtrip.core.values.tagged import encode
from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.corpus.editable_values import freeze, thaw
from dsroundtrip.corpus.generate import values_of
from dsroundtrip_strategies import mutated, wild_samples

ROWS = [{"s": "a", "b": b"b", "n": 1, "x": [0.5]}, {"s": "c", "b": b"d", "n": 2, "x": [1.5]}]
MAGIC = {"texts": [".wav"], "blobs": [b"\xff\xd8"], "numbers": [77, 0.25]}
REACHED = {
    "a text, whole": lambda rows: rows[0].get("s") == ".wav",
    "a text, after": lambda rows: rows[0].get("s") == "a.wav",
    "bytes, before": lambda rows: rows[0].get("b") == b"\xff\xd8b",
    "an int in one row only": lambda rows: [row.get("n") for row in rows] == [1, 77],
    "a float": lambda rows: rows[0].get("x") == [0.25],
    "a key": lambda rows: all(".wav" in row for row in rows),
    "a late row": lambda rows: 77 <= len(rows) <= 79 and rows[-1] != rows[0],
    "a list beside a limit": lambda rows: rows[1].get("x") in ([1.5] * 76, [1.5] * 78),
    "a long text": lambda rows: rows[0].get("s") in ("a" * 76, "a" * 77, "a" * 78),
    "nesting": lambda rows: rows[0].get("n") == [{"a": 1}],
    "None in a list": lambda rows: rows[1].get("x") == [None],
    "two changes": lambda rows: rows[0].get("s") in ([".wav"], (".wav", 1), {"a": ".wav"}, [".wav", None]),
}


def test_each_change_is_reached():
    drawn = [rows for batch in values_of(st.tuples(*[mutated(ROWS, **MAGIC)] * 20), 25, seed=1) for rows in batch]
    assert [name for name, is_reached in REACHED.items() if not any(map(is_reached, drawn))] == []


def test_the_given_rows_are_neither_changed_nor_shared():
    before = copy.deepcopy(ROWS)

    @settings(derandomize=True, database=None, max_examples=40, deadline=None)
    @given(mutated(ROWS))
    def empty_them(rows):
        assert len({id(row) for row in rows}) == len(rows)
        for row in rows:
            row.clear()

    empty_them()
    assert before == ROWS


def test_wild_samples_hold_what_no_family_foresees():
    kinds = {type(row["x"]) for rows in values_of(wild_samples(), 60, seed=1) for row in rows}
    assert len(kinds) > 8 and {np.ndarray, dict} <= kinds


def test_thawing_loses_nothing_and_builds_no_object():
    unbuildable = ["pickle", "Visit", "bm90IGEgcGlja2xl"]
    nodes = [row for example in frozen_corpus() for row in example.cases[0].given_rows[-3:]]
    nodes += [{"x": ["list", unbuildable]}, ["objects", [1], unbuildable], encode(uuid.UUID(int=1))]
    assert [node for node in nodes if freeze(thaw(node)) != node] == []
