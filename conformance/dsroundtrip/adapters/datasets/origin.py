"""What datasets has noted of how a dataset was made, as marks of its layout."""

from __future__ import annotations

import json
import os

from dsroundtrip.worker.reading import files

_BY_BUILDER = {"json": "loaded from JSON", "csv": "loaded from CSV"}


def of_builder(name: object) -> dict[str, list[str]]:
    return {mark: [] for builder, mark in _BY_BUILDER.items() if builder == name}


def of_file(file: str) -> dict[str, list[str]]:
    """For one that save_to_disk wrote, or that load_dataset keeps in its cache."""
    try:
        with files.open_binary(files.child(os.path.dirname(file), "dataset_info.json")) as info:
            return of_builder(json.load(info)["builder_name"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
