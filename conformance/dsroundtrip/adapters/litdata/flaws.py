"""Where a litdata folder disagrees with its index. litdata checks none of this, and serves what it finds."""

from __future__ import annotations

import fnmatch
import io
import os
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from dsroundtrip.adapters.litdata.folder import INDEX, Chunk, is_merged
from dsroundtrip.worker.reading import files

# A chunk starts with its count of rows, or if it is compressed in frames, has it further on.
_FRAMED, _ROWS_OF_FRAMED = b"LDFZ01\0\0", 12
_ZSTD = b"\x28\xb5\x2f\xfd"
HEAD = 32
_BLOCK = 1 << 20
# After so many seconds without a new file, a write or a copy is taken to have ended.
_PAUSE = 600


class Remarks(NamedTuple):
    """As a `Shard` has them."""

    flaws: Sequence[str] = ()
    doubts: Sequence[str] = ()
    notes: Sequence[str] = ()


def of_folder(folder: str, chunks: Sequence[Chunk]) -> Remarks:
    counts = Counter(chunk.listed for chunk in chunks)
    flaws = [
        f"{INDEX} lists {file} {count} times, so litdata serves its rows {count} times"
        for file, count in counts.items()
        if count > 1
    ]
    names = files.names_in(folder)
    if files.is_remote(folder):
        flaws += _only_unpacked(chunks, names)
    notes = list(_written_later(folder, chunks))
    listed = {os.path.basename(file).partition(".")[0] for file in counts}
    strays = sorted(name for name in fnmatch.filter(names, "chunk-*.bin") if name.partition(".")[0] not in listed)
    if not strays:
        return Remarks(flaws, notes=notes)
    if is_merged(folder):
        note = (
            f"{files.child(folder, INDEX)} does not list {len(strays):,} of the chunks beside it, such as {strays[0]}"
        )
        notes.append(f"{note}, so no reader sees them. An earlier or an unfinished write left them.")
        return Remarks(flaws, notes=notes)
    doubt = f"{folder} has no {INDEX}, and no writer's own index lists {strays[0]}"
    return Remarks(flaws, [f"{doubt}. litdata serves only the rows of the writers that finished"])


def _only_unpacked(chunks: Sequence[Chunk], names: dict[str, int]) -> Iterator[str]:
    for chunk in chunks:
        if chunk.entry["filename"] not in names and os.path.basename(chunk.unpacked) in names:
            yield (
                f"{chunk.unpacked} is unpacked, and litdata fetches only {chunk.entry['filename']}, which is not "
                "there. Reading a folder unpacks it, so upload the dataset before it is read"
            )
            return


def _written_later(folder: str, chunks: Sequence[Chunk]) -> Iterator[str]:
    """Only a note, since a repair or a copy that was taken up again leaves the same times as half an overwrite."""
    times = files.modified_in(folder)
    names = {chunk.entry["filename"] for chunk in chunks} & times.keys()
    if INDEX not in times:
        return
    ordered, last = sorted(names, key=lambda name: (times[name], name)), times[INDEX]
    for number, name in enumerate(ordered):
        if times[name] > last + _PAUSE:
            yield (
                f"{len(ordered) - number:,} of the {len(chunks):,} chunks in {folder}, such as {name}, changed "
                f"{(times[name] - last) / 60:,.0f} minutes or more after {INDEX}. If an overwrite stopped halfway, "
                "old and new rows are mixed. Only the source or a seal can show that."
            )
            return
        last = max(last, times[name])


def of_chunk(chunk: Chunk) -> Remarks:
    try:
        found = _against_entry(chunk)
    except OSError:  # Its rows cannot be read, which says more.
        return Remarks()
    if chunk.served == chunk.listed or not os.path.isfile(chunk.listed):
        return found
    instead = f"litdata serves {os.path.basename(chunk.served)} instead"
    try:
        with files.open_binary(chunk.listed) as stream:
            content = chunk.unpack(stream.read())
    except MemoryError:
        raise
    except Exception:  # Each zstd package has its own error.
        return found._replace(notes=[f"{chunk.listed} cannot be unpacked. {instead}, so keep that file."])
    with chunk.open() as stream:
        if are_alike(stream, io.BytesIO(content)):
            return found
    if files.size_of(chunk.served) == chunk.entry["chunk_bytes"] != len(content):
        return found._replace(notes=[f"{chunk.listed} is left from another write. {instead}, so keep that file."])
    doubt = f"{chunk.listed} is never read: {instead}, which was unpacked from another version of it"
    return found._replace(doubts=[f"{doubt}. Copy the right version into an empty folder"])


def are_alike(one: BinaryIO, other: BinaryIO) -> bool:
    while block := one.read(_BLOCK):
        if block != other.read(_BLOCK):
            return False
    return not other.read(1)


def _against_entry(chunk: Chunk) -> Remarks:
    file, listed_size, listed_rows = chunk.served, chunk.entry["chunk_bytes"], chunk.entry["chunk_size"]
    head = files.first_bytes(file, HEAD).ljust(HEAD, b"\0")
    size = _unpacked_size(head) if chunk.is_packed else files.size_of(file)
    if size is None or size < listed_size:  # Its rows cannot be read, which says more.
        return Remarks()
    if not chunk.is_packed and (flaws := of_count(chunk, head)):
        return Remarks(flaws)
    # Early releases leave the count and the offsets out of the size.
    if size not in (listed_size, listed_size + 4 * (listed_rows + 2)):
        has = "unpacks to" if chunk.is_packed else "has"
        return Remarks(doubts=[f"{file} {has} {size:,} bytes and {INDEX} says {listed_size:,}: two writes are mixed"])
    return Remarks()


def of_count(chunk: Chunk, head: bytes) -> list[str]:
    """`head` is the start of the unpacked chunk."""
    (rows,) = struct.unpack_from("<I", head.ljust(HEAD, b"\0"), _ROWS_OF_FRAMED if head.startswith(_FRAMED) else 0)
    if rows == chunk.entry["chunk_size"]:
        return []
    return [f"{chunk.served} holds {rows:,} rows, and {INDEX} says {chunk.entry['chunk_size']:,}"]


def _unpacked_size(head: bytes) -> int | None:
    """What a zstd frame says of itself. litdata's zstd package can only unpack all of it."""
    flags = head[4]
    is_one_segment = flags >> 5 & 1
    width = (is_one_segment, 2, 4, 8)[flags >> 6]
    if not (head.startswith(_ZSTD) and width):
        return None
    start = 6 - is_one_segment + (0, 1, 2, 4)[flags & 3]
    return int.from_bytes(head[start : start + width], "little") + (256 if width == 2 else 0)
