"""JSON: one list of samples, read an item at a time."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import json_lines
from dsroundtrip.worker.reading.batches import (
    BATCH_BYTES,
    BATCH_ROWS,
    BadText,
    Batch,
    Reader,
    ReadOptions,
    Shard,
    TooDeep,
)
from dsroundtrip.worker.reading.text_files import NOT_UTF_8, has_bad_bytes, open_text, require_utf_8

_BLOCK = 1 << 18
# An error that is further than this from the end of what was read is not for lack of more.
_LONGEST_TOKEN = 16
_SPACE = re.compile(r"[ \t\r\n]*")
_LINES_SUFFIX = re.compile(r"\.(jsonl|ndjson)(\.\w+)?$", re.IGNORECASE)
_parse = json.JSONDecoder().raw_decode


def shards(path: str, options: ReadOptions) -> list[Shard]:
    if _LINES_SUFFIX.search(path):
        return json_lines.shards(path, options)
    require_utf_8(path)
    with open_text(path) as file:
        text = _Text(file, path)
        if text.peek() in ("[", ""):
            return [Shard(__name__, path)]
        with contextlib.suppress(BadText):
            text.value()
            ends_first_line = text.line == 1 and text.is_at_line_end()
            # datasets, pandas and Spark write JSON Lines under this name too, and end even a single line.
            if text.peek() or ends_first_line:
                return json_lines.shards(path, options)
        if options.get("is_shard"):
            return [Shard(__name__, path)]
    raise SetupError(f"{path} must hold a list of samples. For one sample to a line, name the file .jsonl.")


def batches(shard: Shard) -> Iterator[Batch]:
    rows: list[Any] = []
    size = 0
    try:
        for row, length in _items(shard.file):
            rows.append(row)
            size += length
            if size > BATCH_BYTES // 4 or len(rows) == BATCH_ROWS:
                yield Batch(rows)
                rows, size = [], 0
    except Exception:  # The rows before it are whole.
        yield Batch(rows)
        raise
    yield Batch(rows)


def _items(path: str) -> Iterator[tuple[Any, int]]:
    with open_text(path) as file:
        text = _Text(file, path)
        if not text.take("["):
            if text.peek():
                yield text.value()
            return
        has_more = not text.take("]")
        while has_more:
            yield text.value()
            has_more = text.take(",")
            if not has_more and not text.take("]"):
                raise text.error("this is not valid JSON (Expecting ',' or ']').")
        if text.peek():
            raise text.error("this is not valid JSON (Extra data). For one sample to a line, name the file .jsonl.")


class _Text:
    """A window on the file, which grows until it holds the next value."""

    def __init__(self, file: TextIO, path: str) -> None:
        self._file, self._path = file, path
        self._window, self._at, self._lines = "", 0, 0

    def _read_more(self) -> bool:
        more = self._file.read(max(_BLOCK, len(self._window) - self._at))
        self._lines += self._window.count("\n", 0, self._at)
        self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._window, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._window) or not self._read_more():
                return self._window[self._at : self._at + 1]

    def take(self, character: str) -> bool:
        is_there = self.peek() == character
        if is_there:
            self._at += 1
        return is_there

    def value(self) -> tuple[Any, int]:
        self.peek()
        is_all = False
        while True:
            try:
                value, end = _parse(self._window, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._window) - _LONGEST_TOKEN
                if is_all or not is_cut:
                    self._at = error.pos
                    raise self.error(f"this is not valid JSON ({error.msg}).") from None
            except RecursionError:
                raise TooDeep(f"{self._path}, line {self.line}") from None
            except ValueError as error:
                raise self.error(str(error)) from None
            else:
                if is_all or end < len(self._window) - _LONGEST_TOKEN:  # A number may go on.
                    if has_bad_bytes(self._window[self._at : end]):
                        raise self.error(NOT_UTF_8)
                    length, self._at = end - self._at, end
                    return value, length
            is_all = not self._read_more()

    @property
    def line(self) -> int:
        return self._lines + self._window.count("\n", 0, self._at) + 1

    def is_at_line_end(self) -> bool:
        return self._window.startswith(("\n", "\r\n"), self._at)

    def error(self, problem: str) -> BadText:
        return BadText(f"{self._path}, line {self.line}: {problem}")


READER = Reader(shards, batches)
