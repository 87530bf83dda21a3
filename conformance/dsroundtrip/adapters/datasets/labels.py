"""ClassLabel: each column of text is stored as the numbers of its labels, exported, and read back as their names."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import datasets


def labelled(samples: list[Any], path: Path) -> Any:
    dataset = datasets.Dataset.from_list(samples)
    declared = dataset.features.copy()
    for name in samples[0]:
        values = {row.get(name) for row in samples if isinstance(row.get(name), str)}
        if values:
            declared[name] = datasets.ClassLabel(names=sorted(values))
    (path / "labels.json").write_text(json.dumps(declared.to_dict()))
    return dataset.cast(declared)


def label_features(path: Path) -> Any:
    return datasets.Features.from_dict(json.loads((path / "labels.json").read_text()))


def with_names(dataset: Any) -> list[Any]:
    def named(feature: Any, value: Any) -> Any:
        return feature.int2str(value) if isinstance(feature, datasets.ClassLabel) and value is not None else value

    return [{name: named(dataset.features[name], value) for name, value in row.items()} for row in dataset]


def labels_to_json(samples: list[Any], path: Path) -> None:
    labelled(samples, path).to_json(str(path / "data.jsonl"))


def labels_from_json(path: Path) -> list[Any]:
    file, cache = str(path / "data.jsonl"), str(path / "cache")
    return with_names(datasets.Dataset.from_json(file, features=label_features(path), cache_dir=cache))


def labels_to_csv(samples: list[Any], path: Path) -> None:
    labelled(samples, path).to_csv(str(path / "data.csv"))


def labels_from_csv(path: Path) -> list[Any]:
    file, cache = str(path / "data.csv"), str(path / "cache")
    return with_names(datasets.Dataset.from_csv(file, features=label_features(path), cache_dir=cache))


def labels_to_parquet(samples: list[Any], path: Path) -> None:
    labelled(samples, path).to_parquet(str(path / "data.parquet"))


def labels_from_parquet(path: Path) -> list[Any]:
    """The file itself holds the names."""
    return with_names(datasets.Dataset.from_parquet(str(path / "data.parquet"), cache_dir=str(path / "cache")))
