"""Reads a litdata folder that was written for a TokensLoader. A row is a document, as it was written.

litdata has no way to read those. Its loader takes all bytes after a chunk's offsets for tokens of the first document's
dtype, and cuts as many blocks from them as fit into the chunk's `dim`. A chunk has a flaw where those are not just the
tokens of its documents.
"""

from __future__ import annotations

import functools
import io
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import torch
from litdata.constants import _NUMPY_DTYPES_MAPPING, _TORCH_DTYPES_MAPPING

from dsroundtrip.adapters.litdata.chunks import chunk_of, shards_of
from dsroundtrip.adapters.litdata.folder import INDEX, Chunk, Config
from dsroundtrip.worker.reading.batches import Batch, Reader, ReadOptions, Shard, TokenCounts
from dsroundtrip.worker.reading.documents import Ids, batch_ranges

_LOADER = "TokensLoader"


def shards(path: str, options: ReadOptions) -> Iterator[Shard]:
    for chunk, shard in shards_of(__name__, path, options, _LOADER):
        counts = TokenCounts(chunk.entry["dim"] or 0, is_cut_into_blocks=True)
        yield replace(shard, tokens=counts, flaws=[*shard.flaws, *_flaws(chunk)])


def _dtype(config: Config) -> np.dtype[np.generic]:
    serializer, _, code = config["data_format"][0].partition(":")
    if serializer == "no_header_numpy":
        empty: Ids = np.empty(0, _NUMPY_DTYPES_MAPPING[int(code)])
    elif serializer == "no_header_tensor":
        empty = torch.empty(0, dtype=_TORCH_DTYPES_MAPPING[int(code)]).numpy()
    else:
        raise ValueError(f"{_LOADER} cannot open it, since its first document was no array or tensor of one dimension")
    return empty.dtype


def _header_size(chunk: Chunk) -> int:
    """It holds the count of documents, the offset of each, and the end of the last."""
    return 4 * (chunk.entry["chunk_size"] + 2)


def _flaws(chunk: Chunk) -> Iterator[str]:
    dtype, tokens, size = _dtype(chunk.config), chunk.entry["dim"], chunk.entry["chunk_bytes"]
    if tokens is None:
        yield (
            f"{INDEX} has no count of tokens for {chunk.listed}, so {_LOADER} cannot open the dataset. "
            "litdata leaves the count out where a chunk starts with an empty document"
        )
        return
    due = tokens * dtype.itemsize
    if size == due:  # Early releases leave the header out of the size.
        with chunk.open() as stream:
            size = stream.seek(0, io.SEEK_END)
    if (held := size - _header_size(chunk)) != due:
        yield (
            f"{_LOADER} does not serve the documents of {chunk.listed} as they were written: they take {held:,} bytes, "
            f"and it reads {due:,}, as {tokens:,} tokens of {dtype}. Give each document one dimension, and the dtype "
            "of the first"
        )


def batches(shard: Shard) -> Iterator[Batch]:
    chunk = chunk_of(shard, _LOADER)
    dtype, header = _dtype(chunk.config), _header_size(chunk)
    with chunk.open() as stream:
        # litdata serves nothing of such a chunk, and waits for the rest.
        if (size := stream.seek(0, io.SEEK_END)) < chunk.entry["chunk_bytes"]:
            raise EOFError(f"it has {size:,} bytes, and {INDEX} says {chunk.entry['chunk_bytes']:,}")
        stream.seek(4)
        offsets = np.frombuffer(stream.read(header - 4), "<u4").astype(np.int64)
        if offsets[0] != header or offsets[-1] > size or (np.diff(offsets) < 0).any():
            raise ValueError("the offsets of its documents are damaged, or it belongs to another index.json")
        for numbers in batch_ranges(offsets // dtype.itemsize):
            yield Batch(numbers, functools.partial(_documents, stream, dtype, offsets))


def _documents(stream: BinaryIO, dtype: np.dtype[np.generic], offsets: Ids, numbers: range) -> list[Ids]:
    stream.seek(offsets[numbers.start])
    sizes = np.diff(offsets[numbers.start : numbers.stop + 1])
    if (sizes % dtype.itemsize).any():
        raise ValueError(f"the document was written with another dtype than the first one's {dtype}")
    return [np.frombuffer(stream.read(size), dtype) for size in sizes.tolist()]


READER = Reader(shards, batches)
