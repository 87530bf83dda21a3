"""The Json feature, declared for every field: saved, and exported to files that are read as their formats say."""

from __future__ import annotations

import csv
import json
import sys
from pathlib import Path
from typing import Any

import datasets

ABSENT = "" if hasattr(datasets, "Json") else "needs the Json feature, which came with datasets 4.7"


def as_json_features(samples: list[Any]) -> Any:
    declared = datasets.Features({name: datasets.Json() for name in samples[0]})
    return datasets.Dataset.from_list(samples, features=declared)


def save_as_json(samples: list[Any], path: Path) -> None:
    as_json_features(samples).save_to_disk(str(path / "data"))


def read_saved(path: Path) -> Any:
    return datasets.load_from_disk(str(path / "data"))


def export_json(samples: list[Any], path: Path) -> None:
    as_json_features(samples).to_json(str(path / "data.jsonl"))


def read_json_export(path: Path) -> list[Any]:
    return [json.loads(line) for line in (path / "data.jsonl").read_bytes().splitlines()]


def export_parquet(samples: list[Any], path: Path) -> None:
    as_json_features(samples).to_parquet(str(path / "data.parquet"))


def read_parquet_export(path: Path) -> Any:
    return datasets.Dataset.from_parquet(str(path / "data.parquet"), cache_dir=str(path / "cache"))


def export_csv(samples: list[Any], path: Path) -> None:
    as_json_features(samples).to_csv(str(path / "data.csv"))


def read_csv_export(path: Path) -> list[Any]:
    """Each cell holds JSON text."""
    csv.field_size_limit(sys.maxsize)
    with open(path / "data.csv", encoding="utf-8", newline="") as file:
        return [{name: json.loads(cell or "null") for name, cell in row.items()} for row in csv.DictReader(file)]
