"""Some values can be read in several forms. A seal notes the form that it hashed, and a copy is read in that one."""

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dsroundtrip.core.sealing.row_hashes import name_hash
from dsroundtrip.core.values.field_types import TypedFile
from dsroundtrip.runtime.processes.connection import Died
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.runtime.sources.seals import FileForm
from dsroundtrip.runtime.sources.sides import CountedSource, ask
from dsroundtrip.worker.reading.batches import MediaUse
from dsroundtrip.worker.verifying.outline import ReadPlainTypes


def sealed_file_forms(files: Sequence[TypedFile]) -> dict[str, FileForm]:
    """By the `name_hash` of each field that holds files."""
    types = files[0].types if files else {}
    forms: dict[str, FileForm] = {name: "entry" for name in _with_bytes(types) if f"{name}.path" in types}
    forms |= {name: "content" for name, kind in types.items() if kind.media}
    return {name_hash(name): form for name, form in forms.items()}


def read_files_as_sealed(
    copy: CountedSource, files: Sequence[TypedFile], names: Sequence[str], forms: Mapping[str, FileForm]
) -> None:
    """A conversion may drop or add the feature that declares them. `names` are the copy's top-level fields."""
    types = files[0].types if files else {}
    sealed = {name: forms.get(name_hash(name)) for name in (*names, *types, *_with_bytes(types))}
    uses: dict[str, MediaUse] = {name: "file" for name, form in sealed.items() if form == "content"}
    named: dict[str, MediaUse] = {
        name: "named file" for name, kind in types.items() if kind.media and sealed[name] == "entry"
    }
    copy.shards = [
        replace(shard, media={**uses, **shard.media, **named}, media_folders=shard.media_folders or [os.getcwd()])
        for shard in copy.shards
    ]


def _with_bytes(fields: Iterable[str]) -> list[str]:
    return [field.removesuffix(".bytes") for field in fields if field.endswith(".bytes")]


def sealed_plain_types(
    dataset: CountedSource, names: Sequence[str], readers: Readers, deadline: float
) -> dict[str, str]:
    """By `name_hash`. A copy may be partitioned by any of these fields, and a folder's name stores no type."""
    types = {}
    if shard := next((shard for shard in dataset.shards if shard.rows != 0), None):
        with contextlib.suppress(Died):  # Reading the rows will meet that again, and report it.
            types = readers.do(functools.partial(ask, ReadPlainTypes(deadline, shard, names)))
    return {name_hash(name): kind for name, kind in types.items()}


def with_sealed_partitions(copy: Source, types: Mapping[str, str]) -> Source:
    own = {name: types[name_hash(name)] for name in copy.options.get("partitions", ()) if name_hash(name) in types}
    return replace(copy, options={**copy.options, "partition_types": own}) if own else copy
