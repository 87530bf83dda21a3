"""A text file's rows are all that it spells."""

import csv
import datetime as dt
import gzip
import json
import random
import uuid

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.worker.reading import json_lines, tables
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip.worker.reading.cursor import Cursor
from verify.datasets_on_disk import MODES, differences, edited, pa, pq, stored, table


def rows_of(reader, path):
    return [row for _, row in Cursor(reader.shards(str(path), {})).numbered()]


@pytest.mark.parametrize("mode", MODES)
def test_a_cell_keeps_its_nanoseconds(tmp_path, mode):
    cells = "22:13:20.123456789,2023-11-14 22:13:20.123456789,2023-11-14T23:13:20.123456789+01:00"
    (tmp_path / "source.csv").write_text(f"id,clock,moment,instant\n1,{cells}\n")
    counts = {"clock": 80_000_123_456_789, "moment": 1_700_000_000_123_456_789, "instant": 1_700_000_000_123_456_789}

    def found(unit, change):
        kinds = {"clock": pa.time64(unit), "moment": pa.timestamp(unit), "instant": pa.timestamp(unit, "UTC")}
        columns = {name: pa.array([change(count)], kinds[name]) for name, count in counts.items()}
        pq.write_table(pa.table({"id": [1], **columns}), tmp_path / "times.parquet")
        run = dsroundtrip.verify(tmp_path / "times.parquet", tmp_path / "source.csv", **MODES[mode])
        return {one.field: one.severity for one in run.findings}

    assert found("ns", lambda count: count) == {}
    assert found("ns", lambda count: count - 1) == dict.fromkeys(counts, "corrupts")
    assert found("us", lambda count: count // 1000) == dict.fromkeys(counts, "rounds")


@pytest.mark.parametrize("mode", MODES)
def test_durations_and_uuids_are_read_as_pandas_and_python_write_them(tmp_path, mode):
    spans = {"0 days 00:00:01.000000001": 10**9 + 1, "-1 days +23:00:00": -3600 * 10**9, "2 days": 172_800 * 10**9}
    spans |= {"1 day, 0:00:00.5": 86_400_500_000_000, "0:00:02": 2 * 10**9, "12:00:00": 43_200 * 10**9}
    cells = [{"id": row, "span": span, "tag": uuid.UUID(int=row << 90)} for row, span in enumerate(spans)]
    source = stored(cells, tmp_path, "rows.csv")

    def found(slip):
        tags = pa.array([uuid.UUID(int=(row << 90) + slip).bytes for row in range(len(spans))], pa.uuid())
        counts = pa.array([count + slip for count in spans.values()], pa.duration("ns"))
        pq.write_table(pa.table({"id": range(len(spans)), "span": counts, "tag": tags}), tmp_path / "rows.parquet")
        run = dsroundtrip.verify(tmp_path / "rows.parquet", source, **MODES[mode])
        return run.exit_status, run.verification.fields

    assert found(0) == (0, {})
    assert found(1) == (1, {"span": len(spans), "tag": len(spans)})


def test_zeros_after_the_microseconds_are_no_digits_and_a_tenth_digit_is_one(tmp_path):
    dataset = stored([{"at": dt.time(1, 2, 3, 500_000)}], tmp_path, "rows.parquet")
    for cell, status in (("01:02:03.5", 0), ("01:02:03.500000000000", 0), ("01:02:03.5000000001", 1)):
        assert dsroundtrip.verify(dataset, stored([{"at": cell}], tmp_path, "rows.csv")).exit_status == status


@pytest.mark.parametrize("text", ["x\na\n\nb\n", 'x\na\n""\nb\n', "\nx\r\na\r\n\r\nb"])
def test_an_empty_cell_of_the_only_column_is_a_row(tmp_path, text):
    (source := tmp_path / "source.csv").write_text(text, newline="")
    assert dsroundtrip.verify(stored([{"x": "a"}, {"x": None}, {"x": "b"}], tmp_path), source).ok
    assert dsroundtrip.verify(stored([{"x": "a"}, {"x": "b"}], tmp_path), source).verification.missing == 1


def test_an_empty_line_among_several_columns_is_no_row(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n\n \n,\n\n")
    assert rows_of(tables, tmp_path / "rows.csv") == [{"a": "1", "b": "2"}, {"a": "", "b": ""}]


SPEECH = ['"Hello" she said', '"Hello"', 'a 5" nail', '"left open', 'closed"', '"a" or "b"', "plain", "a, b", '"']


def test_a_tsv_is_read_as_it_was_written_with_quoting_or_without(tmp_path):
    rng, path = random.Random(0), tmp_path / "rows.tsv"
    for _ in range(300):
        rows = [{"id": str(row), "text": rng.choice(SPEECH)} for row in range(rng.randint(1, 5))]
        path.write_text("id\ttext\n" + "".join(f"{row['id']}\t{row['text']}\n" for row in rows))
        assert rows_of(tables, path) == rows
        rows.append({"id": "9", "text": rng.choice(["two\nlines", "a\ttab", "", "plain"])})
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter="\t", quoting=rng.choice([0, csv.QUOTE_ALL]))
            writer.writeheader()
            writer.writerows(rows)
        assert rows_of(tables, path) == rows


def test_a_dataset_without_the_quotes_of_a_tsv_is_not_intact(tmp_path):
    (source := tmp_path / "source.tsv").write_text('id\ttext\n1\t"Hello" she said\n')
    assert dsroundtrip.verify(stored([{"id": 1, "text": '"Hello" she said'}], tmp_path), source).ok
    assert dsroundtrip.verify(stored([{"id": 1, "text": "Hello she said"}], tmp_path), source).exit_status == 1


@pytest.mark.parametrize(("reader", "name"), [(json_lines, "rows.jsonl"), (tables, "rows.csv"), (tables, "rows.tsv")])
def test_a_cut_file_gives_the_rows_before_the_cut(tmp_path, reader, name):
    whole = stored(table(), tmp_path, name)
    packed = gzip.compress(whole.read_bytes())
    (cut := tmp_path / f"{name}.gz").write_bytes(packed[: len(packed) * 95 // 100])
    *rows, end = rows_of(reader, cut)
    assert 250 < len(rows) < 300 and rows == rows_of(reader, whole)[: len(rows)]
    assert isinstance(end, Unreadable) and end.kind == "unreadable"


def test_verify_compares_the_rows_before_a_cut_and_fails(tmp_path):
    rows = table()
    packed = gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode())
    (cut := tmp_path / "cut.jsonl.gz").write_bytes(packed[: len(packed) * 95 // 100])
    run = dsroundtrip.verify(cut, stored(rows, tmp_path))
    checked = run.verification
    assert run.exit_status == 1 and checked.compared > 250 and checked.compared + checked.unreadable == 300
    assert dsroundtrip.verify(stored(rows, tmp_path), cut).exit_status != 0


@pytest.mark.parametrize("mode", ["position", "unordered"])
def test_a_float32_equals_the_cell_that_libraries_write_for_it(tmp_path, mode):
    """No field but the floats tells these rows apart."""
    scores = np.random.default_rng(0).random(40, "float32")
    data = pa.table({"score": scores, "label": np.arange(40) % 2})
    pytest.importorskip("pyarrow.csv").write_csv(data, tmp_path / "rows.csv")
    pq.write_table(data[::-1] if mode == "unordered" else data, tmp_path / "rows.parquet")
    sides = tmp_path / "rows.parquet", tmp_path / "rows.csv"
    assert dsroundtrip.verify(*sides, **MODES[mode]).ok
    assert dsroundtrip.verify(*sides[::-1], **MODES[mode]).ok


@pytest.mark.parametrize("name", ["rows.parquet", "rows.py"])
def test_a_narrow_float_must_give_back_every_digit_of_its_cell(tmp_path, name):
    (tmp_path / "rows.csv").write_text("id,x,half\n0,0.1,0.1\n1,0.123456789012,0.12345\n2,0.30000004,1e5\n")
    columns = {"id": range(3), "x": np.array([0.1, 0.123456789012, 0.3], "f4")}
    columns["half"] = np.array([0.1, 0.12345, np.inf], "f2")
    pq.write_table(pa.table(columns), tmp_path / "rows.parquet")
    (tmp_path / "rows.py").write_text(
        f"import pandas as pd\nframe = pd.read_parquet({str(tmp_path / 'rows.parquet')!r})\n"
        "samples = [{'id': row, 'x': frame.x[row], 'half': frame.half[row]} for row in range(3)]"
    )
    dsroundtrip.verify(tmp_path / name, tmp_path / "rows.csv", out=tmp_path / "out")
    changed = [(row, field) for row, field, kind in differences(tmp_path / "out") if kind == "value"]
    assert sorted(changed) == [(1, "half"), (1, "x"), (2, "half"), (2, "x")]


def test_lists_are_read_as_numpy_prints_them(tmp_path):
    rows = [{"id": 0, "tags": ["a b", "it's", "]"], "ids": list(range(-20, 20)), "spans": [{"at": 1.5}, {"at": 2.0}]}]
    dataset = stored(rows, tmp_path, "rows.parquet")
    pytest.importorskip("pandas").read_parquet(dataset).to_csv(tmp_path / "rows.csv", index=False)
    assert dsroundtrip.verify(dataset, tmp_path / "rows.csv").ok
    joined = stored(edited(rows, 0, tags=["a bit's]"]), tmp_path / "joined", "rows.parquet")
    assert dsroundtrip.verify(joined, tmp_path / "rows.csv").verification.fields == {"tags": 1}
