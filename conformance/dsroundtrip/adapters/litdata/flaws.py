"""Where a litdata folder disagrees with its index. litdata checks none of this, and serves what it finds."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from pathlib import Path

from dsroundtrip.adapters.litdata.folder import INDEX, Chunk, is_merged

# A chunk starts with its count of rows, or if it is compressed in frames, has it further on.
_FRAMED, _ROWS_OF_FRAMED = b"LDFZ01\0\0", 12
_BLOCK = 1 << 20

# Flaws, which make a dataset not intact, and notes.
Remarks = tuple[list[str], list[str]]


def of_folder(folder: Path, chunks: Sequence[Chunk]) -> Remarks:
    flaws, notes, seen = [], [], set()
    for chunk in chunks:
        if chunk.unpacked in seen:
            flaws.append(f"{INDEX} lists {chunk.listed} more than once, so its rows are served more than once")
        seen.add(chunk.unpacked)
    listed = {file.name.partition(".")[0] for file in seen}
    strays = sorted(file.name for file in folder.glob("chunk-*.bin") if file.name.partition(".")[0] not in listed)
    if strays and is_merged(folder):
        notes.append(
            f"{INDEX} does not list {len(strays):,} of its chunks, such as {strays[0]}, so no reader sees them. "
            "An earlier or an unfinished write left them."
        )
    elif strays:
        flaws.append(
            f"the write of {folder} did not finish: it has no {INDEX}, and no writer's index lists {strays[0]}. "
            "litdata serves only the rows of the writers that finished"
        )
    return list(dict.fromkeys(flaws)), notes


def of_chunk(chunk: Chunk) -> Remarks:
    if chunk.is_packed or not chunk.served.is_file():
        return [], []
    notes = []
    if chunk.served != chunk.listed and chunk.listed.is_file():
        try:
            content = chunk.unpack()
        except MemoryError:
            raise
        except Exception:  # Each zstd package has its own error.
            notes.append(f"{chunk.listed} cannot be unpacked. litdata reads {chunk.served.name}, so keep that file.")
        else:
            if not _holds(chunk.served, content):
                stale = f"{chunk.served} is not what {chunk.listed.name} unpacks to, and litdata serves it instead"
                return [f"{stale}. An earlier read left it: delete it"], []
    return _against_entry(chunk), notes


def _holds(file: Path, content: bytes) -> bool:
    if file.stat().st_size != len(content):
        return False
    with file.open("rb") as stream:
        return all(stream.read(_BLOCK) == content[at : at + _BLOCK] for at in range(0, len(content), _BLOCK))


def _against_entry(chunk: Chunk) -> list[str]:
    file, size, listed_size = chunk.served, chunk.served.stat().st_size, chunk.entry["chunk_bytes"]
    if size < listed_size:  # Its rows cannot be read, which says more.
        return []
    with file.open("rb") as stream:
        head = stream.read(16).ljust(16, b"\0")
    (rows,) = struct.unpack_from("<I", head, _ROWS_OF_FRAMED if head.startswith(_FRAMED) else 0)
    if rows != chunk.entry["chunk_size"]:
        return [f"{file} holds {rows:,} rows, and {INDEX} says {chunk.entry['chunk_size']:,}"]
    # Early releases leave the count and the offsets out of the size.
    if size not in (listed_size, listed_size + 4 * (rows + 2)):
        return [f"{file} has {size:,} bytes, and {INDEX} says {listed_size:,}, so they come from different writes"]
    return []
