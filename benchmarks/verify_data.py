"""The datasets that `verify.py` measures on. Each is written once, by its own library, and kept."""

import itertools
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from litdata.streaming.writer import BinaryWriter

_WORDS = ["the", "model", "answers", "each", "question", "with", "a", "short", "list", "of", "steps", "Málaga", "京都"]
_GROUP = 100_000


def chat(count: int) -> Iterator[dict[str, Any]]:
    """About 1 KB a row. Some messages and some metadata have keys that others lack."""
    rng = random.Random(0)
    texts = [" ".join(rng.choices(_WORDS, k=rng.randint(5, 60))) for _ in range(50_000)]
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
        yield {
            "id": f"r{number}",
            "messages": messages,
            "metadata": metadata | ({"rater": "model"} if number % 5 == 1 else {}),
        }


def kept(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        write(draft := path.with_name(f"draft-{path.name}"))
        draft.rename(path)
    return path


def chat_lines(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in chat(count))

    return kept(folder / f"chat-{count}.jsonl", write)


def chat_parquet(folder: Path, count: int) -> Path:
    lines = chat_lines(folder, count)
    return kept(lines.with_suffix(".parquet"), lambda it: pq.write_table(pyarrow.json.read_json(lines), it, _GROUP))


def chat_shuffled(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        table = pq.read_table(chat_parquet(folder, count))
        pq.write_table(table.take(np.random.default_rng(0).permutation(count)), path, _GROUP)

    return kept(folder / f"chat-{count}-shuffled.parquet", write)


def chat_saved(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        datasets.Dataset(pq.read_table(chat_parquet(folder, count)), fingerprint="chat").save_to_disk(str(path))

    return kept(folder / f"chat-{count}-saved", write)


def chat_litdata(folder: Path, count: int) -> Path:
    def write(path: Path) -> None:
        path.mkdir()
        writer = BinaryWriter(str(path), chunk_bytes="64MB")
        for number, row in enumerate(chat(count)):
            writer.add_item(number, row)
        writer.done()
        writer.merge()

    return kept(folder / f"chat-{count}-litdata", write)


def short_rows(folder: Path, count: int, changed: range = range(0), is_shuffled: bool = False) -> Path:
    """Parquet with an id, a text and a score, which is another in the `changed` rows."""

    def write(path: Path) -> None:
        ids = np.random.default_rng(0).permutation(count) if is_shuffled else np.arange(count)
        scores = ids / 7 + ((ids >= changed.start) & (ids < changed.stop))
        pq.write_table(
            pa.table({"id": ids, "text": pa.array(ids * 7919).cast("string"), "score": scores}), path, _GROUP
        )

    name = "-".join(
        map(str, itertools.chain(["short", count, changed.start, changed.stop], ["shuffled"] * is_shuffled))
    )
    return kept(folder / f"{name}.parquet", write)
