"""The index.json that litdata writes into a folder of Parquet files, which then decides what litdata serves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from dsroundtrip.runtime.sources.locating.paths import as_path
from dsroundtrip.runtime.sources.locating.source import FileOrder, Source
from dsroundtrip_reports.text import some

NAME = "index.json"
_REMEDY = f"Delete {NAME}, and index the folder again"


class _File(msgspec.Struct):
    filename: str
    chunk_bytes: int


class _Config(msgspec.Struct):
    item_loader: str


class _Index(msgspec.Struct):
    chunks: list[_File]
    config: _Config


def parquet_files(folder: Path) -> dict[Path, int] | None:
    """With their sizes, in the order that it serves them. None where the folder has no such index."""
    try:
        index = msgspec.json.decode(_content(folder), type=_Index)
    except msgspec.DecodeError:
        return None
    if index.config.item_loader != "ParquetLoader":
        return None
    return {folder / one.filename: one.chunk_bytes for one in index.chunks}


def damage(folder: Path) -> Iterator[str]:
    """For a folder in which `parquet_files` finds no index."""
    if b'"ParquetLoader"' in _content(folder):
        yield f"litdata cannot open {folder}: its {NAME} is cut or damaged. {_REMEDY}"


def _content(folder: Path) -> bytes:
    try:
        return (folder / NAME).read_bytes()
    except OSError:
        return b""


def with_index(source: Source, listed: dict[Path, int]) -> Source:
    orders, taken = list(source.library_orders), set(source.paths)
    served = [str(file) for file in listed if str(file) in taken]
    if len(served) == len(source.paths) and served != source.paths:
        orders.append(FileOrder("litdata", served))
    return replace(
        source,
        gaps=[*source.gaps, *_gaps(listed)],
        flaws=[*source.flaws, *_flaws(listed, [as_path(path) for path in source.paths])],
        library_orders=orders,
    )


def _gaps(listed: Mapping[Path, int]) -> Iterator[str]:
    if gone := [str(file) for file in listed if not file.exists()]:
        yield f"litdata's {NAME} lists {some(gone)}, which is not there"


def _flaws(listed: Mapping[Path, int], files: Sequence[Path]) -> Iterator[str]:
    if changed := [str(file) for file, size in listed.items() if file.exists() and file.stat().st_size != size]:
        yield f"{some(changed)} changed after litdata's {NAME} was written. {_REMEDY}"
    if unlisted := [str(file) for file in files if file not in listed]:
        yield f"litdata's {NAME} does not list {some(unlisted)}, so litdata never serves those rows. {_REMEDY}"
