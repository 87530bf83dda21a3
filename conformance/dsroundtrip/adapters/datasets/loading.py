"""load_dataset on files that datasets did not write: a user's own, or those of the standard library and of pyarrow."""

from __future__ import annotations

import csv
import gzip
import json
import re
import shutil
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

from dsroundtrip.worker.reading.text_files import GZIP


def copy_files(source_files: list[str], path: Path, suffix: str) -> None:
    """Under plain names, since load_dataset takes a name for a pattern."""
    for number, file in enumerate(source_files):
        packed = ".gz" if file.lower().endswith(GZIP) else ""
        shutil.copyfile(file, path / f"data-{number:06}{suffix}{packed}")


def write_json_file(samples: list[Any], path: Path, source_files: Any = None) -> None:
    if source_files:
        return copy_files(source_files, path, ".jsonl")
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in samples)
    (path / "data.jsonl").write_text("".join(lines), encoding="utf-8")


def write_csv_file(samples: list[Any], path: Path, source_files: Any = None) -> None:
    if source_files:
        return copy_files(source_files, path, ".csv")
    with open(path / "data.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in samples for name in row}))
        writer.writeheader()
        writer.writerows(samples)


def write_parquet_file(
    samples: list[Any], path: Path, chunk_size: int | None = None, schema: Any = None, source_files: Any = None
) -> None:
    if source_files:
        return copy_files(source_files, path, ".parquet")
    pq.write_table(pa.Table.from_pylist(samples, schema=schema), path / "data.parquet", row_group_size=chunk_size)


def data_files(path: Path) -> list[str]:
    return sorted(map(str, path.glob("data*")))


def loaded(builder: str, path: Path, **options: Any) -> Any:
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # Otherwise each call is reported over the network.
    files = data_files(path)
    return datasets.load_dataset(builder, data_files=files, split="train", cache_dir=str(path / "cache"), **options)


def csv_dialect(path: Path) -> dict[str, Any]:
    """The separator, which a person knows and passes. A first line such as `sep=;` names it."""
    name = data_files(path)[0]
    opener = gzip.open if name.endswith(".gz") else open
    with opener(name, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        first = next((line for line in file if line.strip()), "")
    if named := re.fullmatch(r"sep=(.)[\r\n]*", first):
        return {"sep": named[1], "skiprows": 1}
    return {"sep": max(",;\t|", key=re.sub(r'"[^"]*"', "", first).count)}


def load_json(path: Path) -> Any:
    return loaded("json", path)


def stream_json(path: Path) -> Any:
    return loaded("json", path, streaming=True)


def load_csv(path: Path) -> Any:
    return loaded("csv", path, **csv_dialect(path))


def stream_csv(path: Path) -> Any:
    return loaded("csv", path, streaming=True, **csv_dialect(path))


def load_parquet(path: Path) -> Any:
    return loaded("parquet", path)


def stream_parquet(path: Path) -> Any:
    return loaded("parquet", path, streaming=True)
