"""The metadata file of a media folder, with the types that `load_dataset` gives it. It names each row's files."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from datasets.table import table_cast

from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import BadText

# load_dataset infers a CSV's types from so many rows.
_CSV_ROWS = 10_000
_LONGEST_LINE = 10 << 20


@functools.lru_cache(maxsize=2)
def table_of(location: str) -> Any:
    with files.open_binary(location) as file:
        if location.endswith(".parquet"):
            return pq.read_table(file, use_threads=False)
        if location.endswith(".jsonl"):
            return pyarrow.json.read_json(file, pyarrow.json.ReadOptions(use_threads=False, block_size=_LONGEST_LINE))
        first, *others = (pa.Table.from_pandas(frame) for frame in pd.read_csv(file, chunksize=_CSV_ROWS))
        return pa.concat_tables([first, *(table_cast(table, first.schema) for table in others)])


def field_for(key: str, feature: str) -> str | None:
    """The field that holds the files which this key names, if it names any."""
    for ending, plural in (("file_name", ""), ("file_names", "s")):
        if key == ending:
            return feature.lower() + plural
        if key.endswith(f"_{ending}"):
            return key.removesuffix(f"_{ending}")
    return None


def features_of(location: str, feature: str) -> Any:
    def with_media(described: Any) -> Any:
        if isinstance(described, list):
            return list(map(with_media, described))
        if not isinstance(described, dict):
            return described
        found = {}
        for key, inner in described.items():
            if (name := field_for(key, feature)) is None:
                found[key] = with_media(inner)
            else:
                found[name] = [{"_type": feature}] if key.endswith("names") else {"_type": feature}
        return found

    own = datasets.Features.from_arrow_schema(table_of(location).schema).to_dict()
    if with_media(own) == own:
        raise BadText(f"{location} has no column file_name, so load_dataset cannot open its folder")
    return datasets.Features.from_dict(with_media(own))


def with_files(value: Any, feature: str, place: Callable[[str], str]) -> Any:
    """A row of the metadata, with the `place` of each file for its name."""
    if type(value) is list:
        return [with_files(item, feature, place) for item in value]
    if type(value) is not dict:
        return value
    row = {}
    for key, item in value.items():
        if (name := field_for(key, feature)) is None:
            row[key] = with_files(item, feature, place)
        elif type(item) is list:
            row[name] = [None if one is None else place(one) for one in item] or None
        else:
            row[name] = place(item) if item else None
    return row


def place_of(location: str, name: object) -> str:
    """Of a file that this metadata file names. load_dataset refuses one outside its folder."""
    relative = os.path.normpath(str(name)).replace("\\", "/")
    if not isinstance(name, str) or "://" in name or os.path.isabs(relative) or relative.split("/")[0] == "..":
        raise BadText(f"{location}: {name!r} is no path inside its folder, which load_dataset demands")
    return files.child(os.path.dirname(location), relative)
