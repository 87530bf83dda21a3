"""The datasets that `verify.py` measures on. Each is written once, by its own library, and kept."""

import functools
import json
import random
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

DIMENSIONS = 768
_WORDS = ["the", "model", "answers", "each", "question", "with", "a", "short", "list", "of", "steps", "Málaga", "京都"]
_GROUP = 100_000
# Chat rows repeat after so many, but for their id. That is too many for a cache or a Parquet dictionary to gain from.
_CONVERSATIONS = 50_000
_SAMPLES_IN_A_TAR = 10_000


def kept(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        drafts = path.parent / "drafts"
        shutil.rmtree(drafts / path.stem, ignore_errors=True)
        (drafts / path.stem).mkdir(parents=True)
        write(drafts / path.stem / path.name)
        (drafts / path.stem / path.name).rename(path)
    return path


def _groups(count: int, is_shuffled: bool = False, size: int = _GROUP) -> Iterator[Any]:
    """The numbers of each row group's rows."""
    numbers = np.random.default_rng(0).permutation(count) if is_shuffled else np.arange(count)
    return (numbers[start : start + size] for start in range(0, count, size))


def _write_parquet(path: Path, tables: Iterator[Any]) -> None:
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


@functools.cache
def _conversations(count: int) -> list[dict[str, Any]]:
    """About 1 kB each. Some messages and some metadata have keys that others lack."""
    rng = random.Random(0)
    texts = [" ".join(rng.choices(_WORDS, k=rng.randint(5, 60))) for _ in range(count)]
    rows = []
    for number in range(count):
        messages: list[dict[str, Any]] = []
        for turn in range(rng.randint(1, 4)):
            messages.append({"role": "user", "content": rng.choice(texts)})
            if rng.random() < 0.2:
                call = {"id": f"call{turn}", "function": {"name": "search", "arguments": f'{{"page": {number}}}'}}
                messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(turn)})
            messages.append({"role": "assistant", "content": f"{number} {rng.choice(texts)}"})
        metadata = {"origin": rng.choice(["forum", "made"]), "score": rng.random()}
        if number % 5 == 1:
            metadata["rater"] = "model"
        rows.append({"messages": messages, "metadata": metadata})
    return rows


def _chat(count: int) -> Iterable[dict[str, Any]]:
    rows = _conversations(min(count, _CONVERSATIONS))
    return ({"id": f"r{number}", **rows[number % len(rows)]} for number in range(count))


def chat_lines(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        ends = [json.dumps(row, ensure_ascii=False)[1:] for row in _conversations(min(count, _CONVERSATIONS))]
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f'{{"id": "r{number}", {ends[number % len(ends)]}\n' for number in range(count))

    return kept(folder / f"chat-{count}.jsonl", write)


def chat_parquet(folder: Path, count: int, is_shuffled: bool = False) -> Path:
    def tables() -> Iterator[Any]:
        rows = pa.Table.from_pylist(_conversations(min(count, _CONVERSATIONS)))
        for numbers in _groups(count, is_shuffled):
            ids = pc.binary_join_element_wise("r", pa.array(numbers).cast("string"), "")
            yield rows.take(numbers % len(rows)).add_column(0, "id", ids)

    name = f"chat-{count}-shuffled.parquet" if is_shuffled else f"chat-{count}.parquet"
    return kept(folder / name, lambda path: _write_parquet(path, tables()))


def chat_saved(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        import datasets

        datasets.disable_progress_bars()
        datasets.Dataset(pq.read_table(chat_parquet(folder, count)), fingerprint="chat").save_to_disk(str(path))

    return kept(folder / f"chat-{count}-saved", write)


def chat_litdata(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        from litdata.streaming.writer import BinaryWriter

        path.mkdir()
        writer = BinaryWriter(str(path), chunk_bytes="64MB")
        for number, row in enumerate(_chat(count)):
            writer.add_item(number, row)
        writer.done()
        writer.merge()

    return kept(folder / f"chat-{count}-litdata", write)


def _photos(count: int) -> Iterator[list[dict[str, Any]]]:
    """Those of each tar. A photo is 4 kB of random bytes, since neither side decodes it."""
    rng = np.random.default_rng(0)
    for numbers in _groups(count, size=_SAMPLES_IN_A_TAR):
        yield [{"__key__": f"{number:08}", "jpg": rng.bytes(4000), "txt": f"photo {number}"} for number in numbers]


def photos_parquet(folder: Path, count: int) -> Path:
    tables = map(pa.Table.from_pylist, _photos(count))
    return kept(folder / f"photos-{count}.parquet", lambda path: _write_parquet(path, tables))


def photos_tars(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        from webdataset import TarWriter

        path.mkdir()
        for number, samples in enumerate(_photos(count)):
            with TarWriter(str(path / f"shard-{number:06}.tar"), mtime=0) as writer:
                for sample in samples:
                    writer.write(sample)

    return kept(folder / f"photos-{count}-tars", write)


def short_rows(folder: Path, count: int, changed: range = range(0), is_shuffled: bool = False) -> Path:
    """Parquet with an id, a text and a score, which is another in the `changed` rows."""

    def tables() -> Iterator[Any]:
        for ids in _groups(count, is_shuffled):
            scores = ids / 7 + np.isin(ids, np.arange(changed.start, changed.stop, changed.step))
            yield pa.table({"id": ids, "text": pa.array(ids * 7919).cast("string"), "score": scores})

    name = f"short-{count}-{changed.start}-{changed.stop}-{changed.step}{'-shuffled' if is_shuffled else ''}.parquet"
    return kept(folder / name, lambda path: _write_parquet(path, tables()))


def embeddings(folder: Path, count: int, name: str, dtype: Literal["float32", "float16"]) -> Path:
    """Parquet with an id and a list of floats. None is so near zero that float16 would keep fewer of its digits."""

    def tables() -> Iterator[Any]:
        rng = np.random.default_rng(0)
        for ids in _groups(count, size=10_000):
            floats = rng.standard_normal(len(ids) * DIMENSIONS, "float32")
            floats = (floats + np.copysign(np.float32(0.001), floats)).astype(dtype)
            lists = pa.ListArray.from_arrays(np.arange(0, len(floats) + 1, DIMENSIONS, "int32"), floats)
            yield pa.table({"id": ids, "embedding": lists})

    return kept(folder / f"embeddings-{count}-{name}.parquet", lambda path: _write_parquet(path, tables()))
