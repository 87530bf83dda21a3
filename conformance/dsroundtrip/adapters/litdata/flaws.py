"""Where a litdata folder disagrees with its index. litdata checks none of this, and serves what it finds."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dsroundtrip.adapters.litdata.folder import INDEX, Chunk, is_merged

# A chunk starts with its count of rows, or if it is compressed in frames, has it further on.
_FRAMED, _ROWS_OF_FRAMED = b"LDFZ01\0\0", 12
_BLOCK = 1 << 20


class Remarks(NamedTuple):
    """As a `Shard` has them."""

    flaws: Sequence[str] = ()
    doubts: Sequence[str] = ()
    notes: Sequence[str] = ()


def of_folder(folder: Path, chunks: Sequence[Chunk]) -> Remarks:
    counts = Counter(chunk.listed for chunk in chunks)
    flaws = [
        f"{INDEX} lists {file} {count} times, so litdata serves its rows {count} times"
        for file, count in counts.items()
        if count > 1
    ]
    listed = {file.name.partition(".")[0] for file in counts}
    strays = sorted(file.name for file in folder.glob("chunk-*.bin") if file.name.partition(".")[0] not in listed)
    if not strays:
        return Remarks(flaws)
    if is_merged(folder):
        note = f"{folder / INDEX} does not list {len(strays):,} of the chunks beside it, such as {strays[0]}"
        return Remarks(flaws, notes=[f"{note}, so no reader sees them. An earlier or an unfinished write left them."])
    doubt = f"{folder} has no {INDEX}, and no writer's own index lists {strays[0]}"
    return Remarks(flaws, [f"{doubt}. litdata serves only the rows of the writers that finished"])


def of_chunk(chunk: Chunk) -> Remarks:
    if chunk.is_packed or not chunk.served.is_file():
        return Remarks()
    found = _against_entry(chunk)
    if chunk.served == chunk.listed or not chunk.listed.is_file():
        return found
    instead = f"litdata serves {chunk.served.name} instead"
    try:
        content = chunk.unpack()
    except MemoryError:
        raise
    except Exception:  # Each zstd package has its own error.
        return found._replace(notes=[f"{chunk.listed} cannot be unpacked. {instead}, so keep that file."])
    if _holds(chunk.served, content):
        return found
    if chunk.served.stat().st_size == chunk.entry["chunk_bytes"] != len(content):
        return found._replace(notes=[f"{chunk.listed} is left from another write. {instead}, so keep that file."])
    doubt = f"{chunk.listed} is never read: {instead}, which was unpacked from another version of it"
    return found._replace(doubts=[f"{doubt}. Copy the right version into an empty folder"])


def _holds(file: Path, content: bytes) -> bool:
    if file.stat().st_size != len(content):
        return False
    with file.open("rb") as stream:
        return all(stream.read(_BLOCK) == content[at : at + _BLOCK] for at in range(0, len(content), _BLOCK))


def _against_entry(chunk: Chunk) -> Remarks:
    file, size, listed_size = chunk.served, chunk.served.stat().st_size, chunk.entry["chunk_bytes"]
    if size < listed_size:  # Its rows cannot be read, which says more.
        return Remarks()
    with file.open("rb") as stream:
        head = stream.read(16).ljust(16, b"\0")
    (rows,) = struct.unpack_from("<I", head, _ROWS_OF_FRAMED if head.startswith(_FRAMED) else 0)
    if rows != chunk.entry["chunk_size"]:
        return Remarks([f"{file} holds {rows:,} rows, and {INDEX} says {chunk.entry['chunk_size']:,}"])
    # Early releases leave the count and the offsets out of the size.
    if size not in (listed_size, listed_size + 4 * (rows + 2)):
        return Remarks(doubts=[f"{file} has {size:,} bytes and {INDEX} says {listed_size:,}: two writes are mixed"])
    return Remarks()
