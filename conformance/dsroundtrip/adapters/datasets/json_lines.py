"""datasets: to_json, and from_json with the features that the dataset had."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import datasets

from dsroundtrip.adapters.datasets import disk
from dsroundtrip.adapters.datasets.disk import memory


def write(samples: list[Any], path: Path, schema: Any = None, arrays: Any = None) -> None:
    dataset = memory(samples, schema, arrays)
    dataset.to_json(str(path / "data.jsonl"))
    (path / "features.json").write_text(json.dumps(dataset.features.to_dict()))


def read(path: Path) -> Any:
    declared = datasets.Features.from_dict(json.loads((path / "features.json").read_text()))
    return datasets.Dataset.from_json(str(path / "data.jsonl"), features=declared, cache_dir=str(path / "cache"))


def read_inferred(path: Path) -> Any:
    return datasets.Dataset.from_json(str(path / "data.jsonl"), cache_dir=str(path / "cache"))


def stored_schema(path: Path) -> Any:
    return read(path).data.schema


coercions = disk.coercions
cases = "some"
probes = "few"
families = [*disk.FEWER_FAMILIES, "!image-*"]
# Without its features, JSON cannot be expected to keep a dtype, a date or bytes.
routes = {"inferred": {"read": read_inferred, "families": ["uniform-many", "ragged-lists", "edge-lookalikes"]}}
