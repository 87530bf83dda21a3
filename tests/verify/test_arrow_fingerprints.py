"""Fingerprints of stored Arrow rows must tell apart just the rows that those of decoded rows do."""

import random

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.adapters.pyarrow.batches import ArrowBatch
from dsroundtrip.adapters.pyarrow.exact_values import to_rows
from dsroundtrip.core.comparison.compare import Expectations
from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip.worker.verifying import steps
from dsroundtrip.worker.verifying.fingerprints import COLUMNS, Forms, NotAsStored, packed_fingerprints
from verify.arrow_values import LEAVES, NESTINGS, twins
from verify.datasets_on_disk import MODES, differences, edited, pa, pq, stored, table, verified

FIELDS = [["x"], ["y", "a"], ["absent"]]
# So few that rows often differ only in where a border or a null lies.
FEW_VALUES = [
    (pa.string(), ["", "a", "aa", "\0", "\1"]),
    (pa.float64(), [0.0, -0.0, float("nan"), 1.0]),
    (pa.float32(), [0.0, -0.0, float("nan")]),
    (pa.int8(), [0, 1]),
    (pa.bool_(), [False, True]),
    (pa.null(), [None]),
]


def as_numbers(packed):
    return np.frombuffer(packed, "<u8").reshape(-1, len(COLUMNS))


def groups(column):
    """For each row, the first that has its fingerprint. None where it has none."""
    firsts = {}
    return [firsts.setdefault(one, number) if one else None for number, one in enumerate(column.tolist())]


def drawn_type(rng, depth):
    """Two layouts of one type, and a function that draws a value."""
    shape = rng.choice(["leaf", "list", "list", "struct"]) if depth else "leaf"
    if shape == "leaf":
        kind, values = rng.choice(FEW_VALUES)
        other = rng.choice([pa.large_string(), pa.dictionary(pa.int8(), kind)]) if kind == pa.string() else kind
        return kind, other, lambda: rng.choice([None, *values])
    (a, other_a, draw_a), (b, other_b, draw_b) = drawn_type(rng, depth - 1), drawn_type(rng, depth - 1)
    if shape == "list":
        return pa.list_(a), pa.large_list(other_a), or_null(rng, lambda: [draw_a() for _ in range(rng.randrange(3))])
    structs = pa.struct({"a": a, "b": b}), pa.struct({"a": other_a, "b": other_b})
    return *structs, or_null(rng, lambda: {"a": draw_a(), "b": draw_b()})


def or_null(rng, draw):
    return lambda: None if rng.random() < 0.2 else draw()


@pytest.mark.parametrize("seed", range(4))
def test_they_group_rows_as_those_of_decoded_rows_do(seed):
    rng = random.Random(seed)
    for _ in range(25):
        (x, other_x, draw_x), (a, other_a, draw_a) = drawn_type(rng, 3), drawn_type(rng, 1)
        rows = [{"x": draw_x(), "y": {"a": draw_a()} if rng.random() < 0.5 else None} for _ in range(100)]
        batches = []
        for kinds in ((x, a), (other_x, other_a)):
            schema = pa.schema({"x": kinds[0], "y": pa.struct({"a": kinds[1]})})
            whole = ArrowBatch(pa.RecordBatch.from_pylist(rng.sample(rows, 100), schema), to_rows)
            cuts = [0, *sorted(rng.sample(range(1, 100), 3)), 100]
            batches += map(whole.part, cuts, cuts[1:])
        assert len({batch.row_type() for batch in batches}) == 1
        ours = as_numbers(b"".join(batch.fingerprints(FIELDS) for batch in batches))
        rows = [row for batch in batches for row in batch.rows()]
        plain = as_numbers(b"".join(packed_fingerprints(row, FIELDS, Forms()) for row in rows))
        assert [*map(groups, ours.T)] == [*map(groups, plain.T)], schema
        firsts = [rows[first] for first in groups(ours[:, 0])]
        assert not compare_rows(firsts, rows, "ordered", Expectations()).found


def test_the_smallest_change_of_each_type_gives_another_exact_one():
    rng, taken = random.Random(0), 0
    for leaf in LEAVES:
        for nestings in ([], *([name] for name in NESTINGS), ["struct", "fixed list", "dictionary", "list"]):
            columns = twins(rng, leaf, nestings, rows=6, changed=3)
            one, other = (ArrowBatch(pa.record_batch([column], ["x"]), to_rows) for column in columns)
            try:
                one.row_type()
            except NotAsStored:
                continue
            ours, theirs = as_numbers(one.fingerprints([]))[1:], as_numbers(other.part(1, 6).fingerprints([]))
            assert (ours[:, :2] != theirs[:, :2]).sum(axis=1).tolist() == [0, 0, 2, 0, 0], one.items.schema
            taken += 1
    assert taken > 5 * len(LEAVES)


def test_the_same_bits_under_another_type_or_name_are_another_row_type():
    kinds = [pa.int64(), pa.uint64(), pa.float64(), pa.timestamp("s"), pa.timestamp("s", "UTC"), pa.duration("s")]
    kinds += [pa.string(), pa.binary(), pa.decimal128(9, 1), pa.decimal128(9, 2), pa.list_(pa.int64())]
    kinds += [pa.struct({"a": pa.int8(), "b": pa.int8()}), pa.struct({"b": pa.int8(), "a": pa.int8()})]
    kinds += [pa.struct({"a: int8, b": pa.int8()})]
    batches = [pa.record_batch([pa.nulls(1, kind)], [name]) for kind in kinds for name in "xy"]
    assert len({ArrowBatch(batch).row_type() for batch in batches}) == len(batches)


def test_what_lies_under_a_null_does_not_count():
    is_null = pa.array([False, True])
    columns = [pa.ListArray.from_arrays([0, 1, end], pa.array([7, 8, 9]), mask=is_null) for end in (1, 3)]
    one, other = (ArrowBatch(pa.record_batch([column], ["x"])).fingerprints([["x"]]) for column in columns)
    assert one == other


@pytest.fixture
def decoded(monkeypatch):
    """The rows that were decoded for their fingerprints."""
    rows = []

    def noting(row, *rest):
        rows.append(row)
        return packed_fingerprints(row, *rest)

    monkeypatch.setattr(steps, "packed_fingerprints", noting)
    return rows


def lines_against(source, dataset, out, mode):
    run = dsroundtrip.verify(dataset, source, out=out, **MODES[mode])
    return run.exit_status, differences(out)


@pytest.mark.parametrize("mode", MODES)
def test_two_arrow_sides_get_the_answer_of_decoded_ones(tmp_path, mode, decoded):
    source = table()
    rows = edited(edited(source, 0, score=-0.0), 200, text="")
    rows = [*rows[:10], *rows[11:], rows[50], {"id": None, "text": "new", "score": -1.5, "ok": True}]
    rows = rows if mode == "position" else random.Random(0).sample(rows, len(rows))
    sides = stored(source, tmp_path, "rows.parquet"), stored(rows, tmp_path, "rows.arrow")
    status, lines = lines_against(*sides, tmp_path / "arrow", mode)
    assert (status, len(lines), decoded) == (1, 5, [])
    assert lines == verified(tmp_path, rows, source, mode)[1] and decoded


@pytest.mark.parametrize("mode", ["key", "unordered"])
def test_a_later_file_with_the_same_bits_under_another_type_is_damage(tmp_path, mode):
    rows = pa.table({"id": range(20), "n": range(-20, 0)})
    pq.write_table(rows.take(list(range(20))[::-1]), tmp_path / "source.parquet")
    (tmp_path / "parts").mkdir()
    pq.write_table(rows[:19], tmp_path / "parts" / "a.parquet")
    pq.write_table(pa.table({"id": [19], "n": pa.array([-1]).view(pa.uint64())}), tmp_path / "parts" / "b.parquet")
    status, lines = lines_against(tmp_path / "source.parquet", tmp_path / "parts", tmp_path / "out", mode)
    assert status == 1 and {row for row, _, _ in lines} == {0}


def test_text_that_cannot_be_decoded_is_not_passed_for_being_the_same_on_both_sides(tmp_path):
    texts = [b"%d" % number for number in range(999)] + [b"\xff"]
    rows = pa.table({"id": range(1000), "text": pa.array(texts).view(pa.string())})
    pq.write_table(rows, tmp_path / "source.parquet")
    pq.write_table(rows.take([*reversed(range(999)), 999]), tmp_path / "rows.parquet")
    assert lines_against(tmp_path / "source.parquet", tmp_path / "rows.parquet", tmp_path / "out", "key")[0] != 0
