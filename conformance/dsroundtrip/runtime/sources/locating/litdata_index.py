"""The index.json that litdata writes into a folder of Parquet files, which then decides what litdata serves."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from dsroundtrip_reports.text import some

NAME = "index.json"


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
        index = msgspec.json.decode((folder / NAME).read_bytes(), type=_Index)
    except (OSError, msgspec.DecodeError):
        return None
    if index.config.item_loader != "ParquetLoader":
        return None
    return {folder / one.filename: one.chunk_bytes for one in index.chunks}


def gaps(listed: Mapping[Path, int]) -> Iterator[str]:
    if gone := [str(file) for file in listed if not file.exists()]:
        yield f"litdata's {NAME} lists {some(gone)}, which is not there"


def flaws(listed: Mapping[Path, int], files: Sequence[Path]) -> Iterator[str]:
    remedy = f"Delete {NAME}, and index the folder again"
    if changed := [str(file) for file, size in listed.items() if file.exists() and file.stat().st_size != size]:
        yield f"{some(changed)} changed after litdata's {NAME} was written. {remedy}"
    if unlisted := [str(file) for file in files if file not in listed]:
        yield f"litdata's {NAME} does not list {some(unlisted)}, so litdata never serves those rows. {remedy}"
