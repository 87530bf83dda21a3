"""Samples from a typed file are written with the file's types."""

import random

import pytest

from dsroundtrip.core.values.schemas import declared_of, schema_source
from verify.arrow_values import LEAVES, NESTINGS, twins
from verify.datasets_on_disk import pa, pq

CHECK = ("check", "--samples", "rows.parquet", "--route", "default")
TYPED = {
    "counts": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int32())),
    "kind": pa.array(["a", "b"]).dictionary_encode(),
    "hash": pa.array([2**64 - 1, 0], pa.uint64()),
}


@pytest.fixture
def typed(project):
    pq.write_table(pa.table(TYPED), project.folder / "rows.parquet")
    return project


def test_pyarrow_keeps_what_it_wrote(typed):
    typed.run(*CHECK, "--adapter", "parquet", "--adapter", "arrow-ipc", status=0)


def test_rows_like_those_of_a_file_with_a_map_are_written_with_its_types(project):
    counts = TYPED["counts"].cast(pa.map_(pa.string(), pa.int64()))
    pq.write_table(pa.table({"counts": counts}), project.folder / "rows.parquet")
    project.run("check", "--like", "rows.parquet", "--route", "default", "--adapter", "parquet", "--seed", 1, status=0)


def test_a_write_gets_the_schema_and_is_held_to_the_rows(typed):
    typed.store("""
        def write(samples, path, schema=None):
            assert str(schema.field("kind").type).startswith("dictionary")
            (path / "data").write_bytes(pickle.dumps([{**row, "hash": row["hash"] % 2**63} for row in samples]))
    """)
    typed.run(*CHECK, "--adapter", "store.py", status=1)
    assert typed.kinds == {"value"}
    typed.run_script(typed.finding("value"), status=1)


def test_a_write_that_takes_no_schema_gets_the_rows(typed):
    typed.store()
    typed.run(*CHECK, "--adapter", "store.py", status=0)


def test_an_earlier_baseline_holds_the_untyped_write_until_it_is_updated(typed):
    gated = (*CHECK, "--adapter", "parquet", "--baseline", "known.toml")
    typed.file("known.toml", 'format = 2\nedition = 4\nroutes = ["default"]\n')
    typed.run(*gated, status=1)
    assert typed.kinds == {"refused"}
    typed.run(*gated, "--allow", "refused", status=0)
    typed.run(*gated, "--update", status=0)
    assert "refused" not in (typed.folder / "known.toml").read_text()
    typed.run(*gated, status=0)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (pa.table([[1], [2]], ["x", "x"]), "two columns are named 'x'"),
        (pa.table({"x": pa.array([1], pa.time64("ns"))}), "no Python value holds time(00:00:00.000000001)"),
    ],
)
def test_what_no_sample_can_hold_is_refused(project, table, words):
    pq.write_table(table, project.folder / "rows.parquet")
    assert words in project.run(*CHECK, "--adapter", "parquet", status=2)


def test_a_declared_schema_is_the_stored_one():
    """But for the types that have no rows of their own, or are written as the type that stores them."""
    others = ("month_interval", "day_time", "opaque", "permutation", "example.unit", "_union", "run_end")
    nestings = [name for name in NESTINGS if "twice" not in name]
    for kind in (twins(random.Random(0), leaf, [name], 2, 0)[0].type for leaf in LEAVES for name in nestings):
        if not any(word in str(kind) for word in others):
            schema = pa.schema([("x", kind)])
            assert eval(schema_source(declared_of(schema)), {"pa": pa}) == schema


@pytest.mark.parametrize(
    ("name", "text"), [("rows.tsv", 'id\ttext\n1\t"Hello" she said\n'), ("rows.csv", "x\na\n\nb\n")]
)
def test_an_earlier_baseline_holds_the_cells_that_were_read_then(project, name, text):
    (project.folder / name).write_text(text)
    project.store("""
        def write(samples, path):
            rows = [{key: cell.replace('"', "") for key, cell in row.items()} for row in samples if any(row.values())]
            (path / "data").write_bytes(pickle.dumps(rows))
    """)
    gated = ("check", "--samples", name, "--adapter", "store.py", "--baseline", "known.toml")
    project.file("known.toml", "format = 2\nedition = 4\n")
    assert "those were not tested" in " ".join(project.run(*gated, status=0).split())
    project.file("known.toml", "format = 2\nedition = 5\n")
    project.run(*gated, status=1)
