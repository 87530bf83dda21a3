"""Rows, and the real libraries' ways to store them."""

import csv
import gzip
import json

import pytest

import dsroundtrip

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

MODES = {"position": {}, "key": {"key": "id"}, "unordered": {"unordered": True}}


def table(count=300):
    return [{"id": row, "text": f'Zürich, "{row * 7}"\n', "score": row / 8, "ok": row % 3 == 0} for row in range(count)]


def edited(rows, number, **fields):
    return [{**row, **fields} if index == number else row for index, row in enumerate(rows)]


def _lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _delimited(rows, path, delimiter):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def _ipc(rows, path, opener):
    data = pa.Table.from_pylist(rows)
    with opener(path, data.schema) as writer:
        writer.write_table(data, max_chunksize=70)


def _parts(rows, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for part, start in enumerate(range(0, len(rows), 25)):
        pq.write_table(pa.Table.from_pylist(rows[start : start + 25]), path / f"part-{part}.parquet")


def _saved(rows, path):
    pytest.importorskip("datasets").Dataset.from_list(rows).save_to_disk(str(path), num_shards=3)


def _litdata(rows, path, **options):
    path.mkdir()
    writer = pytest.importorskip("litdata.streaming.writer").BinaryWriter(str(path), chunk_size=100, **options)
    for number, row in enumerate(rows):
        writer.add_item(number, row)
    writer.done()
    writer.merge()


WRITERS = {
    "rows.jsonl": lambda rows, path: path.write_bytes(_lines(rows)),
    "rows.jsonl.gz": lambda rows, path: path.write_bytes(gzip.compress(_lines(rows))),
    "rows.jsonl.zst": lambda rows, path: path.write_bytes(pa.compress(_lines(rows), "zstd", asbytes=True)),
    "rows.json": lambda rows, path: path.write_text(json.dumps(rows, indent=1)),
    "rows.csv": lambda rows, path: _delimited(rows, path, ","),
    "rows.tsv": lambda rows, path: _delimited(rows, path, "\t"),
    "rows.parquet": lambda rows, path: pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=100),
    "rows.arrow": lambda rows, path: _ipc(rows, path, pa.ipc.new_file),
    "rows.arrows": lambda rows, path: _ipc(rows, path, pa.ipc.new_stream),
    "rows.py": lambda rows, path: path.write_text(f"def samples():\n    yield from {rows!r}", encoding="utf-8"),
    "parts": _parts,
    "saved": _saved,
    "litdata": _litdata,
    "litdata-zstd": lambda rows, path: _litdata(rows, path, compression="zstd"),
}


def stored(rows, folder, name="rows.jsonl"):
    folder.mkdir(exist_ok=True)
    WRITERS[name](rows, folder / name)
    return folder / name


def differences(out):
    lines = map(json.loads, (out / "differences.jsonl").read_text().splitlines())
    return [(line["row"], line["field"], line["kind"]) for line in lines]


def verified(folder, dataset, source, mode="position", name="rows.jsonl", **options):
    """The run and its differences, for two lists of rows."""
    sides = stored(dataset, folder / "dataset", name), stored(source, folder / "source")
    run = dsroundtrip.verify(*sides, out=folder / "out", **MODES[mode], **options)
    return run, differences(folder / "out")


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in (folder, *folder.rglob("*"))}
