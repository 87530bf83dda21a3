"""Reads a .bin of tokens with its .idx. A row is a document: an array, or a list of them if it has several sequences.

Megatron reads the index. The tokens are read here, since its own readers either map the whole .bin into memory or give
whatever the memory held for tokens past the end of a file that was cut.
"""

from __future__ import annotations

import functools
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO, Union

import numpy as np
from megatron.core.datasets.indexed_dataset import _IndexReader, get_bin_path

from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Part, Reader, ReadOptions, Shard, TokenCounts, Unreadable
from dsroundtrip.worker.reading.documents import Ids, batch_ranges

_DOCUMENTS_IN_A_SHARD = 1 << 16

Document = Union[Ids, list[Ids]]


def _open_index(location: str) -> _IndexReader:
    """Its arrays are views of a memory map that closes with it. So take copies, and drop it to free the pages."""
    try:
        return _IndexReader(str(files.on_disk(location)), False)
    except AssertionError:
        raise ValueError("it does not start as Megatron's .idx files do") from None
    except (ValueError, struct.error) as error:
        raise ValueError(f"it is cut short or damaged, so Megatron cannot open it ({error})") from None


@dataclass(frozen=True)
class _Run:
    """What the index says of consecutive documents."""

    dtype: np.dtype[np.generic]
    # Where each document starts among the sequences, and where the last one ends.
    bounds: Ids
    # Of each sequence: its number of tokens, and its first byte.
    lengths: Ids
    pointers: Ids

    @classmethod
    def of(cls, location: str, part: Part) -> _Run:
        index = _open_index(location)
        bounds = index.document_indices[part.start : part.stop + 1].copy()
        if bounds[0] < 0 or bounds[-1] > len(index) or (np.diff(bounds) < 0).any():
            raise ValueError("its documents do not follow each other among its sequences")
        own = slice(bounds[0], bounds[-1])
        lengths, pointers = index.sequence_lengths[own].astype(np.int64), index.sequence_pointers[own].copy()
        return cls(np.dtype(index.dtype), bounds - bounds[0], lengths, pointers)

    @property
    def ends(self) -> Ids:
        ends: Ids = self.pointers + self.lengths * self.dtype.itemsize
        return ends


def shards(path: str, options: ReadOptions) -> Iterator[Shard]:
    data = get_bin_path(os.path.splitext(path)[0])
    documents, flaws = _count_documents(path)
    end = tokens = 0
    for start in range(0, max(documents, 1), _DOCUMENTS_IN_A_SHARD):
        part = Part(start, min(start + _DOCUMENTS_IN_A_SHARD, documents))
        run = _Run.of(path, part)
        due = np.concatenate([[end], run.ends])
        if not flaws and len(wrong := np.flatnonzero((run.pointers != due[:-1]) | (run.lengths < 0))):
            document = start + int(run.bounds.searchsorted(wrong[0], "right")) - 1
            flaws = [f"in {path}, the offsets and the lengths of the sequences disagree at document {document:,}"]
        counts = TokenCounts(int(run.lengths.sum()), has_sequences=bool((np.diff(run.bounds) > 1).any()))
        end, tokens = int(due[-1]), tokens + counts.total
        shard = Shard(__name__, data, part, part.stop - start, seeks=True, options={"index": path}, tokens=counts)
        if part.stop < documents:
            yield shard
        elif flaws:
            yield replace(shard, flaws=flaws)
        else:
            yield _with_size_checked(shard, counts, tokens, run.dtype.itemsize)


def _count_documents(path: str) -> tuple[int, list[str]]:
    """With a flaw, if they do not hold all sequences."""
    index = _open_index(path)
    if not len(index.document_indices):
        raise ValueError("it has no list of documents")
    documents, held = len(index.document_indices) - 1, int(index.document_indices[-1] - index.document_indices[0])
    if held == len(index):
        return documents, []
    flaw = f"the documents of {path} hold {held:,} of its {len(index):,} sequences"
    return documents, [f"{flaw}. IndexedDataset refuses a file whose last document lacks its end_document()"]


def _with_size_checked(last: Shard, counts: TokenCounts, tokens: int, width: int) -> Shard:
    """`tokens` are those of all documents of the file."""
    index = last.options["index"]
    if not files.exists(last.file):
        return replace(last, flaws=[f"{last.file} is missing, and with it the tokens of {index}"])
    size, due = files.size_of(last.file), tokens * width
    sizes = f"{last.file} has {size:,} bytes, and the documents of {index} take {due:,}"
    if size < due:
        return replace(last, flaws=[f"{sizes}. It was cut, or belongs to another .idx"])
    if size > due:
        rest = (size - due) // width
        doubt = f"{sizes}. It belongs to another .idx, or holds tokens that are in no document"
        return replace(last, doubts=[doubt], tokens=counts._replace(total=counts.total + rest, in_no_document=rest))
    return last


def batches(shard: Shard) -> Iterator[Batch]:
    run = _Run.of(shard.options["index"], shard.part)
    starts = np.concatenate([[0], np.cumsum(np.maximum(run.lengths, 0))])[run.bounds]
    size = files.size_of(shard.file)
    with files.open_binary(shard.file, min(size, int(run.ends.max(initial=0)))) as stream:
        for numbers in batch_ranges(starts):
            yield Batch(numbers, functools.partial(_documents, run, stream, size))


def _documents(run: _Run, stream: BinaryIO, size: int, numbers: range) -> list[Document | Unreadable]:
    bounds = run.bounds[numbers.start : numbers.stop + 1].tolist()
    own = slice(bounds[0], bounds[-1])
    sequences = [
        _sequence(stream, size, run.dtype, pointer, length)
        for pointer, length in zip(run.pointers[own].tolist(), run.lengths[own].tolist())
    ]
    documents: list[Document | Unreadable] = []
    for start, stop in zip(bounds, bounds[1:]):
        held = [one for one in sequences[start - own.start : stop - own.start] if one is not None]
        if len(held) < stop - start:
            documents.append(Unreadable.of(EOFError(f"its tokens lie outside the {size:,} bytes of the file")))
        else:
            documents.append(held[0] if len(held) == 1 else held)
    return documents


def _sequence(stream: BinaryIO, size: int, dtype: np.dtype[np.generic], pointer: int, length: int) -> Ids | None:
    if min(pointer, length) < 0 or pointer + length * dtype.itemsize > size:
        return None
    stream.seek(pointer)
    return np.frombuffer(stream.read(length * dtype.itemsize), dtype, length)


READER = Reader(shards, batches)
