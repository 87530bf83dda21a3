"""Delta tables, through their histories."""

import datetime as dt
import json
import random
import struct

import pytest

import dsroundtrip
from dsroundtrip.core.errors import DsroundtripError
from verify.datasets_on_disk import pa, pq, stored
from verify.stored_tables import delta, differing, is_intact, parquet, read, rows, said

ROWS = rows(12)
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def opened(path):
    return pytest.importorskip("deltalake").DeltaTable(path)


def entry(path, version):
    return path / "_delta_log" / f"{version:020}.json"


def commit(path, *actions):
    """As another engine would, for what deltalake reads and does not write."""
    entry(path, opened(path).version() + 1).write_text("".join(json.dumps(action) + "\n" for action in actions))


def added(path):
    return next(line["add"] for line in map(json.loads, entry(path, 0).read_text().splitlines()) if "add" in line)


def served(path):
    return pa.table(opened(path).scan())


def test_the_rows_are_those_that_deltalake_serves_after_any_history(tmp_path):
    chance = random.Random(0)

    def some(**more):
        return [
            {"id": chance.randrange(20), "key": chance.choice(["a/b %", "007", None]), "at": {"x": 1.5}, **more}
            for _ in range(5)
        ] + [{"id": 99, "key": "k", "at": None, **more}]

    steps = {
        "append": lambda path: delta(some(), path, mode="append", schema_mode="merge", partition_by=None),
        "overwrite": lambda path: delta(some(), path, mode="overwrite", schema_mode="merge", partition_by=None),
        "evolve": lambda path: delta(
            some(day=dt.date(2024, 1, 31), at={"x": 0.5, "y": 1}),
            path,
            mode="append",
            schema_mode="merge",
            partition_by=None,
        ),
        "delete": lambda path: opened(path).delete("id < 5"),
        "update": lambda path: opened(path).update({"id": "id + 1"}, predicate="id > 12"),
        "compact": lambda path: opened(path).optimize.compact(),
        "checkpoint": lambda path: opened(path).create_checkpoint(),
    }
    for number, partitions in enumerate([None, ["key"]]):
        delta(some(), path := tmp_path / str(number), partition_by=partitions)
        for step in chance.sample(list(steps), len(steps)):
            steps[step](path)
            theirs = opened(path).to_pyarrow_dataset().to_table().to_pylist()
            assert sorted(map(repr, read(path))) == sorted(map(repr, theirs)), step


def test_only_the_latest_version_counts(tmp_path):
    delta(ROWS, path := tmp_path / "table")
    opened(path).delete("id = 3")
    assert [(line["row"], line["kind"]) for line in differing(tmp_path, path, ROWS)] == [(3, "lost")]


def test_a_table_that_was_overwritten_to_no_rows_does_not_pass(tmp_path):
    delta(ROWS, path := tmp_path / "table")
    pytest.importorskip("deltalake").write_deltalake(path, pa.Table.from_pylist(ROWS)[:0], mode="overwrite")
    assert dsroundtrip.verify(path, ROWS).verification.missing == len(ROWS)
    run = dsroundtrip.verify(path)
    assert run.exit_status == 2 and "no row to check" in said(run)


def test_typed_partitions_and_sparks_far_times_are_kept(tmp_path):
    far = dt.datetime(9999, 12, 31, tzinfo=dt.UTC)
    table = pa.table({"day": [dt.date(2024, 1, 31)], "zip": ["007"], "until": [far]})
    delta(table.to_pylist(), path := tmp_path / "table", partition_by=["day", "zip"])
    (file,) = path.rglob("*.parquet")
    pq.write_table(table.select(["until"]), file, use_deprecated_int96_timestamps=True, store_schema=False)
    commit(path, {"add": added(path) | {"size": file.stat().st_size}})
    assert is_intact(path, parquet(table, tmp_path / "source.parquet"))


def test_column_mapping_is_followed(tmp_path):
    nested = [row | {"spans": [{"start": 1, "of": {"x": "y"}}, None]} for row in ROWS]
    for name in "ab":
        delta(nested, tmp_path / name, configuration={"delta.columnMapping.mode": "name"})
    assert "id" not in pq.read_schema(next((tmp_path / "a").glob("*/*.parquet"))).names
    assert is_intact(tmp_path / "a", nested) and is_intact(tmp_path / "a", tmp_path / "b")


def deletion_vector(deleted):
    """Inline: a magic number, and a 64-bit roaring bitmap with one container."""
    count = len(deleted)
    data = struct.pack(f"<IQIIIHHI{count}H", 1681511377, 1, 0, 12346, 1, 0, count - 1, 16, *deleted)
    words = struct.iter_unpack(">I", data + bytes(-len(data) % 4))
    text = "".join(Z85[word // 85**place % 85] for (word,) in words for place in range(4, -1, -1))
    return {"storageType": "i", "pathOrInlineDv": text, "sizeInBytes": len(data), "cardinality": count}


def test_deletion_vectors_are_applied_in_every_row_group(tmp_path):
    properties = pytest.importorskip("deltalake").WriterProperties(max_row_group_size=4)
    path, table = tmp_path / "a table", [row | {"year": "a/b %"} for row in ROWS]
    delta(table, path, configuration={"delta.enableDeletionVectors": "true"}, writer_properties=properties)
    assert pq.read_metadata(next(path.glob("*/*.parquet"))).num_row_groups == 3
    add = added(path)
    commit(
        path,
        {"remove": {"path": add["path"], "dataChange": True}},
        {"add": add | {"deletionVector": deletion_vector([1, 6])}},
    )
    assert served(path).num_rows == 10
    assert is_intact(path, served(path).to_pylist())
    assert [line["row"] for line in differing(tmp_path, path, table)] == [1, 6]


@pytest.mark.parametrize("feature", ["typeWidening", "somethingNew"])
def test_a_feature_that_is_not_read_is_refused_by_name(tmp_path, feature):
    delta(ROWS, tmp_path)
    features = {"readerFeatures": [feature], "writerFeatures": [feature]}
    commit(tmp_path, {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    with pytest.raises(DsroundtripError, match=feature):
        dsroundtrip.verify(tmp_path)


def test_a_file_is_held_against_the_size_and_the_rows_in_the_log(tmp_path):
    delta(ROWS, tmp_path, partition_by=None)
    pq.write_table(pa.Table.from_pylist(ROWS[1:]), file := next(tmp_path.glob("*.parquet")))
    assert f"bytes, and the log says {added(tmp_path)['size']:,}" in said(dsroundtrip.verify(tmp_path))
    commit(tmp_path, {"add": added(tmp_path) | {"size": file.stat().st_size}})
    assert "has 11 rows, and the log says 12" in said(dsroundtrip.verify(tmp_path))


@pytest.mark.parametrize(("version", "is_emptied"), [(0, False), (1, False), (1, True), (2, True)])
def test_a_lost_log_entry_is_named_unless_a_checkpoint_follows_it(tmp_path, version, is_emptied):
    for start in (0, 4, 8):
        delta(ROWS[start : start + 4], tmp_path / "table", mode="append")
    table, lost = opened(tmp_path / "table"), entry(tmp_path / "table", version)
    whole = lost.read_bytes()
    lost.write_bytes(b"") if is_emptied else lost.unlink()
    run = dsroundtrip.verify(tmp_path / "table")
    assert run.exit_status == 1 and lost.name in said(run)
    lost.write_bytes(whole)
    table.create_checkpoint()
    entry(tmp_path / "table", 0).unlink()
    assert is_intact(tmp_path / "table", stored(ROWS, tmp_path))
