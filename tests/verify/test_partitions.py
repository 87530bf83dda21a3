"""Parquet below folders named like year=2024."""

import datetime as dt
import decimal
import random

import pytest

import dsroundtrip
from dsroundtrip.core.errors import DsroundtripError
from verify.datasets_on_disk import pa, pq
from verify.stored_tables import differing, is_intact, parquet, read, said

ds = pytest.importorskip("pyarrow.dataset")

TABLE = pa.table(
    {
        "year": [2024, 2023, None, 2024, -1, 2023],
        "id": range(6),
        "lang": ["en", "a/b=c %20", "é", None, "", "en"],
        "text": list("abcdef"),
    }
)
KEYS = ["lang", "year"]
WRITERS = {
    "write_dataset": lambda path: ds.write_dataset(
        TABLE, path, format="parquet", partitioning=KEYS, partitioning_flavor="hive"
    ),
    "write_to_dataset": lambda path: pq.write_to_dataset(TABLE, path, KEYS),
    "pandas": lambda path: TABLE.to_pandas(types_mapper=pytest.importorskip("pandas").ArrowDtype).to_parquet(
        path, partition_cols=KEYS, index=False
    ),
    "polars": lambda path: pytest.importorskip("polars").from_arrow(TABLE).write_parquet(path, partition_by=KEYS),
}
VALUES = [
    "7",
    "007",
    "-5",
    "+5",
    "0x1F",
    "0x100000000",
    "2147483647",
    "2147483648",
    "1.5",
    "",
    " 1",
    "a/%41",
    "٣",
    None,
]


@pytest.mark.parametrize("writer", WRITERS)
def test_levels_nulls_and_escapes_come_back_in_their_columns(tmp_path, writer):
    WRITERS[writer](tmp_path / "data")
    assert is_intact(tmp_path / "data", parquet(TABLE, tmp_path / "source.parquet"))


def test_the_rows_are_those_of_pyarrow_dataset(tmp_path):
    chance = random.Random(0)
    for number in range(25):
        columns = {name: [chance.choice(VALUES[:-1]), *chance.choices(VALUES, k=chance.randrange(3))] for name in "ab"}
        table = pa.Table.from_pylist([{"a": a, "b": b, "id": 1} for a in columns["a"] for b in columns["b"]])
        pq.write_to_dataset(table, folder := tmp_path / str(number), ["b", "a"])
        served = ds.dataset(folder, partitioning="hive").to_table()
        assert repr(list(read(folder))) == repr(served.to_pylist())


@pytest.mark.parametrize("value", ["007", "__HIVE_DEFAULT_PARTITION__"])
def test_a_value_that_its_folder_gives_back_as_another_is_damage(tmp_path, value):
    table = pa.table({"id": [1, 2], "key": [value, "12"]})
    pq.write_to_dataset(table, tmp_path / "data", ["key"])
    (line,) = differing(tmp_path, tmp_path / "data", parquet(table, tmp_path / "source.parquet"))
    assert (line["row"], line["field"], line["kind"]) == (0, "key", "value")


def test_names_are_read_as_the_types_of_the_other_side(tmp_path):
    moment = dt.datetime(2024, 1, 31, 12, 0, 0, 5)
    keys = {
        "day": pa.array([None, moment.date()]),
        "at": pa.array([moment] * 2, pa.timestamp("ns")),
        "zoned": pa.array([moment] * 2, pa.timestamp("us", "Europe/Paris")),
        "ok": pa.array([True, False]),
        "user": pa.array([2**40, 1]),
        "share": pa.array([0.1, 2], pa.float32()),
        "price": pa.array([decimal.Decimal("1.50")] * 2),
        "year": pa.array(["2023", "2024"]).dictionary_encode(),
    }
    table = pa.table({"id": [0, 1], **keys})
    pq.write_to_dataset(table, data := tmp_path / "data", list(keys))
    source = parquet(table, tmp_path / "source.parquet")
    assert is_intact(data, source) and is_intact(source, data, key="day")


@pytest.mark.parametrize("name", ["2024-01-30", "2024-01-31 12:00:00", "unknown"])
def test_among_dates_only_the_rows_of_a_wrong_folder_are_damaged(tmp_path, name):
    rows = [{"id": day, "day": dt.date(2024, 1, day), "ok": True} for day in (29, 31)]
    pq.write_to_dataset(pa.Table.from_pylist(rows), data := tmp_path / "data", ["day", "ok"])
    (data / "day=2024-01-31").rename(data / f"day={name}")
    (line,) = differing(tmp_path, data, rows)
    assert (line["row"], line["field"]) == (1, "day")


def test_files_that_hold_the_column_give_its_type_and_must_agree_with_their_folder(tmp_path):
    table = pa.table({"zip": ["007", "12"], "day": [dt.date(2024, 1, 31)] * 2, "id": [1, 2]})
    pytest.importorskip("polars").from_arrow(table).write_parquet(tmp_path / "data", partition_by=["zip", "day"])
    assert is_intact(tmp_path / "data", parquet(table, tmp_path / "source.parquet"))
    (tmp_path / "data" / "zip=12").rename(tmp_path / "data" / "zip=13")
    run = dsroundtrip.verify(tmp_path / "data")
    assert run.exit_status == 1 and "its folder says" in said(run)


def test_only_a_partitions_column_may_move(tmp_path):
    pq.write_to_dataset(TABLE, tmp_path / "by_year", ["year"])
    pq.write_to_dataset(TABLE, tmp_path / "by_lang", ["lang"])
    assert is_intact(tmp_path / "by_year", tmp_path / "by_lang")
    source = parquet(TABLE.select(["year", "text", "lang", "id"]), tmp_path / "source.parquet")
    assert {line["kind"] for line in differing(tmp_path, tmp_path / "by_year", source)} == {"order"}


def test_a_later_file_takes_the_columns_of_the_first(tmp_path):
    pq.write_to_dataset(pa.table({"year": [1], "id": [1], "text": ["a"]}), tmp_path / "data", ["year"])
    pq.write_to_dataset(pa.table({"year": [2], "id": [2]}), tmp_path / "data", ["year"])
    assert is_intact(tmp_path / "data", ds.dataset(tmp_path / "data", partitioning="hive").to_table().to_pylist())


def test_split_folders_hold_a_column_unless_a_split_is_asked_for(tmp_path):
    table = TABLE.append_column("split", [["train", "test"] * 3])
    pq.write_to_dataset(table, data := tmp_path / "data", ["split", "year"])
    assert is_intact(data, parquet(table, tmp_path / "all.parquet"))
    test = parquet(TABLE.take([1, 3, 5]), tmp_path / "one.parquet")
    assert is_intact(data, test, split="test") and next(read(data / "split=test")).keys() == {*TABLE.schema.names}
    assert dsroundtrip.verify(data, test, split="train").exit_status == 1
    assert is_intact(f"{data}/split=test/*/*.parquet", parquet(TABLE.take([1, 5, 3]).drop(["year"]), test))


def test_other_formats_and_globs_of_folders_are_refused_by_name(tmp_path):
    ds.write_dataset(TABLE, tmp_path / "csv", format="csv", partitioning=["year"], partitioning_flavor="hive")
    pq.write_to_dataset(TABLE, tmp_path / "data", KEYS)
    for text in (f"{tmp_path}/csv", f"{tmp_path}/data/lang=*"):
        with pytest.raises(DsroundtripError, match="is partitioned: the column 'year'"):
            dsroundtrip.verify(text)


def test_a_partition_of_a_delta_table_is_refused_since_it_keeps_deleted_rows(tmp_path):
    pq.write_to_dataset(TABLE, data := tmp_path / "data", KEYS)
    (data / "_delta_log").mkdir()
    for folder in (data / "lang=en", data / "lang=en" / "year=2024"):
        with pytest.raises(DsroundtripError, match="is a partition of the Delta table"):
            dsroundtrip.verify(folder)
