"""datasets: a `map` over stored images."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import datasets


def write_then_map(samples: list[Any], path: Path) -> None:
    """The function looks at each field and changes none, as one does that adds an image's width."""
    datasets.Dataset.from_list(samples).save_to_disk(str(path / "stored"))
    mapped = datasets.load_from_disk(str(path / "stored")).map(lambda row: {"seen": len([row[key] for key in row])})
    mapped.remove_columns("seen").save_to_disk(str(path / "data"))


def write_then_map_undecoded(samples: list[Any], path: Path) -> None:
    datasets.Dataset.from_list(samples).save_to_disk(str(path / "stored"))
    stored = datasets.load_from_disk(str(path / "stored"))
    undecoded = stored
    for name in [name for name, feature in stored.features.items() if isinstance(feature, datasets.Image)]:
        undecoded = undecoded.cast_column(name, datasets.Image(decode=False))
    mapped = undecoded.map(lambda row: {"seen": len([row[key] for key in row])}).remove_columns("seen")
    mapped.cast(stored.features).save_to_disk(str(path / "data"))
