"""Documents of token ids, and the real libraries' ways to store them."""

import random
import warnings

import numpy as np
import pytest

VOCABULARY = 50_257


def documents(count=60, seed=0, longest=90):
    chance = random.Random(seed)
    return [[chance.randrange(VOCABULARY) for _ in range(chance.randint(1, longest))] for _ in range(count)]


def with_id(rows, number, position, token):
    changed = [list(row) for row in rows]
    changed[number][position] = token
    return changed


def litdata_cache(items, folder, chunk_size=500, **options):
    """`items` are arrays or tensors."""
    litdata = pytest.importorskip("litdata")
    folder.mkdir()
    cache = litdata.streaming.Cache(str(folder), chunk_size=chunk_size, item_loader=litdata.TokensLoader(), **options)
    for number, item in enumerate(items):
        cache[number] = item
    cache.done()
    cache.merge()
    return folder


def served_blocks(folder, block_size, **options):
    litdata = pytest.importorskip("litdata")
    dataset = litdata.StreamingDataset(str(folder), item_loader=litdata.TokensLoader(block_size), **options)
    return [block.tolist() for block in dataset]


def indexed_dataset():
    with warnings.catch_warnings(action="ignore"):  # It misses its CUDA extensions.
        return pytest.importorskip("megatron.core.datasets.indexed_dataset")


def megatron_pair(rows, prefix, dtype=np.uint16):
    """A row is a list of ids, or a list of such sequences."""
    prefix.parent.mkdir(exist_ok=True)
    builder = indexed_dataset().IndexedDatasetBuilder(f"{prefix}.bin", dtype=dtype)
    for row in rows:
        for sequence in row if row and isinstance(row[0], list) else [row]:
            builder.add_item(pytest.importorskip("torch").tensor(sequence, dtype=int))
        builder.end_document()
    builder.finalize(f"{prefix}.idx")
    return prefix


def cache_of(kind, rows, folder):
    """The folder of a cache that stores them as uint16."""
    if kind == "litdata":
        return litdata_cache([np.array(row).astype(np.uint16) for row in rows], folder)
    return megatron_pair(rows, folder / "corpus_text_document").parent
