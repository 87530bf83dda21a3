"""Folders named like year=2024, which hold the value of a column for all files below them."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.formats import read_with
from dsroundtrip.runtime.sources.locating.source import Source
from dsroundtrip.runtime.sources.locating.splits import Split
from dsroundtrip.runtime.sources.locating.walking import refuse_logged_table
from dsroundtrip.worker.reading.stores import Unreachable

_SPLIT = "split"
_NULL = "__HIVE_DEFAULT_PARTITION__"
_DECIMAL = re.compile(r"-?[0-9]+")
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]{1,8}")


def partition_splits(folder: Path, splits: Sequence[Split], wanted: str | None) -> Sequence[Split]:
    """Folders named like split=train are splits where the user asks for one, and otherwise hold a column."""
    if wanted is None or len(splits) > 1 or splits[0].full_name or splits[0].card:
        return splits
    found: dict[str, list[Path]] = defaultdict(list)
    for path in (path for group in splits[0].groups for path in group):
        if name := _values_of(folder, str(path)).get(_SPLIT):
            found[name].append(path)
    return [Split(name, [paths]) for name, paths in found.items()] or splits


def with_partitions(source: Source, folder: Path, split: str) -> Source:
    """The files of `folder`, as pyarrow.dataset reads them with partitioning="hive"."""
    _refuse_part_of_table(folder)
    columns = _columns(source, folder)
    if columns.get(_SPLIT) == {split}:
        del columns[_SPLIT]
    if not columns:
        return source
    if source.format.name != "Parquet":
        raise _refusal(source, next(iter(columns)), "Only Parquet is read so. Open it in a Python source")
    found = read_with("partitioned Parquet", "pyarrow")
    assert found is not None
    are_numbers = {name: all(map(_is_int32, values - {_NULL})) for name, values in columns.items()}
    # pyarrow takes the files in the order of their names as text.
    paths = source.library_orders[0].paths if source.library_orders else source.paths
    options = source.options.copy()
    options["root"], options["partitions"] = str(folder), are_numbers
    return replace(source, format=found, paths=paths, options=options, library_orders=())


def refuse_partitions(source: Source, folder: Path) -> None:
    """For a folder that a glob matches."""
    _refuse_part_of_table(folder)
    if column := next(iter(_columns(source, folder)), None):
        raise _refusal(source, column, "Name the one folder that holds them all")


def _refuse_part_of_table(folder: Path) -> None:
    """Its files may hold rows that the table has since deleted or replaced."""
    table = folder
    while "=" in table.name:
        table = table.parent
    if table == folder:
        return
    with contextlib.suppress(Unreachable):  # An object store may grant only the partition.
        refuse_logged_table(table)
        if (table / "_delta_log").is_dir():
            raise DsroundtripError(
                f"{folder} is a partition of the Delta table {table}, and only its log says which files still count. "
                "Name the table, or name the files with a glob to read them as they are."
            )


def _refusal(source: Source, column: str, advice: str) -> DsroundtripError:
    return DsroundtripError(
        f"{source.name} is partitioned: the column {column!r} is in the names of its folders. {advice}, or name the "
        "files with a glob to read them as they are."
    )


def _columns(source: Source, folder: Path) -> dict[str, set[str]]:
    columns: dict[str, set[str]] = defaultdict(set)
    for path in sorted(source.paths):
        for name, value in _values_of(folder, path).items():
            columns[name].add(value)
    return columns


def _values_of(folder: Path, path: str) -> dict[str, str]:
    start = str(folder).rstrip("/") + "/"
    folders = path.removeprefix(start).split("/")[:-1] if path.startswith(start) else []
    pairs = (name.partition("=") for name in folders if "=" in name)
    return {unquote(name): unquote(value) for name, _, value in pairs}


def _is_int32(text: str) -> bool:
    """pyarrow's rule. Asking pyarrow would take every name to every reader."""
    return -(2**31) <= int(text) < 2**31 if _DECIMAL.fullmatch(text) else bool(_HEXADECIMAL.fullmatch(text))
