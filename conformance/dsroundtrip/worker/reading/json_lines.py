"""JSON Lines: one sample to a line. Blank lines are no rows."""

from __future__ import annotations

import codecs
import functools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import (
    BATCH_ROWS,
    BadText,
    Batch,
    Part,
    Reader,
    ReadOptions,
    Shard,
    TooDeep,
    Unreadable,
)
from dsroundtrip.worker.reading.text_files import NOT_UTF_8, blocks_of, is_compressed, open_bytes, require_utf_8

_SHARD_BYTES = 16 << 20
_BLOCK_BYTES = 1 << 19
_LINE_END = re.compile(rb"\n|\r(?=[^\n])")
_parse = json.JSONDecoder().raw_decode


def shards(path: str, options: ReadOptions) -> list[Shard]:
    require_utf_8(path)
    if is_compressed(path):
        return [Shard(__name__, path)]
    size, cuts = files.size_of(path), [0]
    with files.open_binary(path) as file:
        while cuts[-1] < size:
            cuts.append(_next_line(file, cuts[-1] + _SHARD_BYTES) or size)
    return [Shard(__name__, path, Part(start, stop), seeks=True) for start, stop in zip(cuts, cuts[1:])]


def _next_line(file: BinaryIO, offset: int) -> int | None:
    while file.seek(offset) and len(block := file.read(1 << 16)) > 1:
        if end := _LINE_END.search(block):
            return offset + end.end()
        offset += len(block) - 1
    return None


def batches(shard: Shard, then: Callable[[Any], Any] | None = None) -> Iterator[Batch]:
    """`then` makes a row of each line's value."""
    before = shard.lines_before
    for block in _blocks(shard):
        lines = (block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block).split(b"\n")
        if not lines[-1]:
            lines.pop()
        for start in range(0, len(lines), BATCH_ROWS):
            own = lines[start : start + BATCH_ROWS]
            filled: Sequence[int] = range(len(own))
            if not all(own) or any(map(bytes.isspace, own)):
                filled = [index for index in filled if own[index].strip()]
            yield Batch(filled, functools.partial(_rows, own, shard.file, before, then), len(own))
            before += len(own)


def _blocks(shard: Shard) -> Iterator[bytes]:
    """Each ends with a whole line."""
    start, stop = shard.part
    with open_bytes(shard.file, stop) as file:
        if start:
            file.seek(start)
        pending: list[bytes] = []
        for block in blocks_of(file, _BLOCK_BYTES, stop - start):
            is_first, start = not start, start + len(block)
            block = block.removeprefix(codecs.BOM_UTF8) if is_first else block
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            if end:
                yield b"".join([*pending, block[:end]])
                pending = []
            pending.append(block[end:])
        yield b"".join(pending)


def _rows(
    lines: list[bytes], file: str, before: int, then: Callable[[Any], Any] | None, indices: Sequence[int]
) -> list[Any]:
    rows = []
    for index in indices:
        try:
            text = lines[index].decode()
            row, end = _parse(text)
        except (ValueError, RecursionError):
            text, end = "", -1
        rows.append(row if end == len(text) else _with_care(lines[index], f"{file}, line {before + index + 1}"))
    return [then(row) for row in rows] if then else rows


def _with_care(line: bytes, place: str) -> Any:
    """The line has space around it, or is wrong."""
    try:
        return json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        problem = f"{place}: {NOT_UTF_8}"
    except json.JSONDecodeError as error:
        problem = f"{place}, column {error.colno}: this is not valid JSON ({error.msg})."
        if line.strip() in (b"[", b"{") or line.rstrip().endswith(b","):
            problem += " JSON Lines has one whole sample to a line; for one list of samples, name the file .json."
    except RecursionError:
        return Unreadable.of(TooDeep(place))
    except ValueError as error:
        problem = f"{place}: {error}"
    return Unreadable.of(BadText(problem), place)


READER = Reader(shards, batches)
