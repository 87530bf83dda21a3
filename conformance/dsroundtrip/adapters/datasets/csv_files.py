"""datasets: to_csv, read by the standard library, and load_dataset on a CSV file that datasets did not write."""

from __future__ import annotations

import csv
import json
import sys
from pathlib import Path
from typing import Any

import datasets

from dsroundtrip.adapters.datasets import labels, loading
from dsroundtrip.adapters.datasets.cells import NUMERAL, meant
from dsroundtrip.adapters.datasets.labels import labels_from_csv


def write(samples: list[Any], path: Path, chunk_size: int | None = None) -> None:
    datasets.Dataset.from_list(samples).to_csv(str(path / "data.csv"), batch_size=chunk_size)
    note_lists(samples, path)


def note_lists(samples: list[Any], path: Path) -> None:
    """A cell does not say that it spells a list, so its reader has to know."""
    names = {name for row in samples for name, value in row.items() if isinstance(value, list)}
    (path / "lists.json").write_text(json.dumps(sorted(names)))


def read(path: Path) -> Any:
    lists = json.loads((path / "lists.json").read_text())
    csv.field_size_limit(sys.maxsize)
    with open(path / "data.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return meant([{name: numbers_in(cell) if name in lists else cell for name, cell in row.items()} for row in rows])


def numbers_in(cell: str) -> Any:
    """All that the cell holds, however they are separated."""
    return [int(one) if one.lstrip("+-").isdigit() else float(one) for one in NUMERAL.findall(cell)] if cell else None


def read_labels(path: Path) -> Any:
    return meant(labels_from_csv(path))


def expected(samples: list[Any]) -> Any:
    return meant(samples)


file_format = "CSV"
probes = "few"
_TABLES = ["table-cells", "uniform-scalars", "none-fields"]
families = [*_TABLES, "table-lists", "class-labels", "ragged-lists"]
_LOADED = {"write": loading.write_csv_file, "families": _TABLES, "cases": "some"}
routes = {
    "load-csv": {"read": loading.load_csv, **_LOADED},
    "load-csv-streaming": {"read": loading.stream_csv, **_LOADED, "cases": "few"},
    "class-label-csv": {"write": labels.labels_to_csv, "read": read_labels, "families": ["class-labels"]},
}
