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
