"""The token files that `verify.py` measures on: the same documents as Parquet, and as each library's cache."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from verify_data import kept

VOCABULARY = 50_257
BLOCK_SIZE = 2049
_GROUP = 10_000


def _groups(count: int) -> Iterator[tuple[NDArray[np.int64], NDArray[np.uint16]]]:
    """The offsets and the ids of some documents, of 500 tokens on average."""
    rng = np.random.default_rng(0)
    for start in range(0, count, _GROUP):
        offsets = np.concatenate([[0], np.cumsum(rng.integers(1, 1000, min(_GROUP, count - start)))])
        yield offsets, rng.integers(0, VOCABULARY, offsets[-1], np.uint16)


def documents(count: int) -> Iterator[NDArray[np.uint16]]:
    for offsets, ids in _groups(count):
        yield from np.split(ids, offsets[1:-1])


def tokens_parquet(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        with pq.ParquetWriter(path, pa.schema({"input_ids": pa.list_(pa.int32())})) as writer:
            for offsets, ids in _groups(count):
                writer.write_table(pa.table({"input_ids": pa.ListArray.from_arrays(offsets, ids.astype(np.int32))}))

    return kept(folder / f"tokens-{count}.parquet", write)


def tokens_litdata(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        from litdata import TokensLoader
        from litdata.streaming.writer import BinaryWriter

        path.mkdir()
        writer = BinaryWriter(str(path), chunk_size=BLOCK_SIZE * 8012, item_loader=TokensLoader())
        for number, document in enumerate(documents(count)):
            writer.add_item(number, document)
        writer.done()
        writer.merge()

    return kept(folder / f"tokens-{count}-litdata", write)


def tokens_megatron(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        from megatron.core.datasets.indexed_dataset import IndexedDatasetBuilder

        path.mkdir()
        builder = IndexedDatasetBuilder(str(path / "corpus.bin"), dtype=np.uint16)
        for document in documents(count):
            builder.add_document(document, [len(document)])
        builder.finalize(str(path / "corpus.idx"))

    return kept(folder / f"tokens-{count}-megatron", write)
