"""What datasets has noted of how a dataset was made, as marks of its layout."""

from __future__ import annotations

import json
from pathlib import Path

_BY_BUILDER = {"json": "loaded from JSON", "csv": "loaded from CSV"}


def of_builder(name: object) -> dict[str, list[str]]:
    return {mark: [] for builder, mark in _BY_BUILDER.items() if builder == name}


def of_file(file: str) -> dict[str, list[str]]:
    """For one that save_to_disk wrote, or that load_dataset keeps in its cache."""
    try:
        return of_builder(json.loads(Path(file).with_name("dataset_info.json").read_bytes())["builder_name"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
