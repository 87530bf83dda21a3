"""The two sides of `verify`. The dataset is what its library serves; the source is all that its files hold."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from dsroundtrip.adapters.registry import AdapterRef, resolve_all
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.formats import TEXT_FORMATS, read_with
from dsroundtrip.runtime.sources.live import written_down
from dsroundtrip.runtime.sources.locating import Source, as_loaded, locate_split, read_by
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.user_samples import split_of
from dsroundtrip_reports.text import some


class Dataset(NamedTuple):
    source: Source
    # Names its reader in the reports.
    adapter: str
    # The built-in adapters that may have written it, the likeliest first.
    writers: list[str]


def find_dataset(text: str, adapters: Sequence[object], split: str | None) -> Dataset:
    adapter = next(iter(resolve_all(adapters, Path.cwd())), None)
    if adapter is not None and not adapter.is_builtin:
        return _of_own_adapter(text, adapter, split)
    source = locate_split(text, Path.cwd(), split)
    if source.format in TEXT_FORMATS and (adapter.library == "datasets" if adapter else source.card):
        source = as_loaded(source)
    writers = list(source.format.writers)
    if adapter is not None:
        source = _read_by_library(source, adapter)
        writers.insert(0, adapter.name)
    if writers:
        name = writers[0]
    else:
        name = source.format.suffixes[0].removeprefix(".") if source.format.suffixes else source.format.name.lower()
    return Dataset(_joined(source), name, list(dict.fromkeys(writers)))


def find_source(text: str, split: str | None) -> Source:
    source = locate_split(text, Path.cwd(), split)
    gaps = list(source.gaps)
    if source.skipped:
        gaps.append(f"{some(source.skipped)} may hold rows too. Name the files of the source with a glob in quotes")
    return replace(source, gaps=gaps, flaws=())


def given_source(rows: Iterable[Any], split: str | None, file: Path) -> Source:
    """For rows that the Python API was handed, which are kept in `file`."""
    try:
        source = written_down(split_of(rows, split), file)
    except SetupError as error:
        raise DsroundtripError(f"the samples cannot be used: {error}") from None
    return replace(source, split=split) if isinstance(rows, Mapping) else source


def with_split(split: str | None, sides: Sequence[Source]) -> list[Source]:
    """Whether a user's code gives splits shows only when it runs, so its reader is told which one is wanted."""
    # To load_dataset, what has no splits is all "train".
    is_unmet = split not in (None, "train") and not any(side.split for side in sides)
    codes = sum(side.is_code for side in sides)
    if is_unmet and not codes:
        names = " and ".join(side.name for side in sides)
        raise DsroundtripError(f"--split {split}: there are no splits in {names}. Leave it out.")
    needs_splits = is_unmet and codes == 1
    return [
        replace(side, options={**side.options, "split": split, "needs_splits": needs_splits}) if side.is_code else side
        for side in sides
    ]


def with_media_as_files(dataset: Source) -> Source:
    """For a seal. Their bytes are the same everywhere, and what a decoder makes of them is not."""
    if {"datasets", "webdataset"}.isdisjoint(dataset.requires):
        return dataset
    return replace(dataset, options={**dataset.options, "keeps_media": True})


def _of_own_adapter(text: str, adapter: AdapterRef, split: str | None) -> Dataset:
    source = read_by(adapter.source, text, Path.cwd())
    writers: list[str] = []
    with contextlib.suppress(DsroundtripError):  # Its files may be of any sort.
        writers += locate_split(text, Path.cwd(), split).format.writers
    return Dataset(source, adapter.name, writers)


def _read_by_library(source: Source, adapter: AdapterRef) -> Source:
    """The reports say that the adapter's library read the dataset, so it must."""
    if source.format.requires[:1] == [adapter.library]:
        return source
    if found := read_with(source.format.name, adapter.library):
        return replace(source, format=found, options={})
    if adapter.library in source.format.requires:  # It opens the files, as pyarrow does those of save_to_disk.
        return source
    raise DsroundtripError(f"{source.name} is {source.format.name} data. Leave out --adapter {adapter.name}.")


def _joined(source: Source) -> Source:
    if not source.format.joined or (len(source.paths) < 2 and not source.columns_of):
        return source
    first = source.columns_of or (source.library_orders[0].paths if source.library_orders else source.paths)[0]
    found = replace(source.format, reader=source.format.joined)
    return replace(source, format=found, options={**source.options, "first": first})
