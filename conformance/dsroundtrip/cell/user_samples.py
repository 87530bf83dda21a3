"""Samples that only a cell can load: Python sources, which may need torch, and Parquet, which needs pyarrow."""

from __future__ import annotations

import importlib.util
import io
import json
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from dsroundtrip.cell.importing import SetupError, import_source, member
from dsroundtrip.cell.notebook import error_text
from dsroundtrip.values.tagged import DescriptionError, Node, encode, pickled, type_name

MOST_ROWS = 1_000_000
MOST_BYTES = 512 << 20
TOO_MANY_ROWS = f"there are more than {MOST_ROWS:,} rows; check a part of them at a time"
TOO_MANY_BYTES = f"the samples take more than {MOST_BYTES >> 20} MB; check a part of them at a time"
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".py", ".csv")


def load(source: dict[str, Any]) -> list[Node]:
    os.chdir(source["directory"])  # The source may open files by relative paths.
    return described(lambda: _parquet(source["parquet"]) if "parquet" in source else _python(source))


def described(samples: Callable[[], Iterable[Any]], other: Callable[[Any], Node] = pickled) -> list[Node]:
    rows: list[Node] = []
    size = 0
    try:
        for sample in _rows(samples()):
            rows.append(encode(sample, other))  # At once, since a generator may reuse the object.
            size += len(json.dumps(rows[-1]))
            if len(rows) > MOST_ROWS or size > MOST_BYTES:
                raise SetupError(TOO_MANY_ROWS if len(rows) > MOST_ROWS else TOO_MANY_BYTES)
    except (SetupError, KeyboardInterrupt):
        raise
    except DescriptionError as error:
        raise SetupError(f"row {len(rows)}: {error}") from None
    except BaseException as error:
        when = f"after {len(rows):,} rows, " if rows else ""
        raise SetupError(f"{when}loading raised {error_text(error)}{place_of(error)}") from None
    return rows


def place_of(error: BaseException) -> str:
    """The last line of the user's own code in a traceback."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not any(part in frame.filename for part in ("<frozen", "/lib/python", "/dsroundtrip/cell/")):
            return f" ({frame.filename}, line {frame.lineno})"
    return ""


def _python(source: dict[str, Any]) -> Any:
    samples = member(import_source(source), source.get("object") or "samples")
    if callable(samples) and not hasattr(samples, "__iter__"):
        samples = samples()
    return samples


def _rows(samples: Any) -> Iterator[Any]:
    """Much that is no list of samples can be iterated too, and checking what that gives would prove nothing."""
    if isinstance(samples, (str, os.PathLike)):
        raise SetupError("it is one name or text, not a list of samples. To check a file, use check(samples=FILE)")
    if isinstance(samples, io.IOBase) or hasattr(samples, "readline"):
        raise SetupError("it is an open file, which gives lines and not samples. Give the file's name, or parse it")
    if hasattr(type(samples), "columns") and hasattr(type(samples), "shape"):
        raise SetupError(
            f"it is a {type_name(samples)}, which gives columns and not samples. Give its rows, "
            'as .to_dict("records"), .to_dicts() or .to_pylist() does'
        )
    if isinstance(samples, (bytes, Mapping)) or not any(hasattr(samples, name) for name in ("__iter__", "__getitem__")):
        raise SetupError(f"it is a {type_name(samples)}, not a list of samples or another iterable of them")
    if isinstance(samples, (list, tuple)) and samples and all(map(_is_sample_file, samples)):
        raise SetupError("it is a list of file names, not of samples. Give one name, without a list")
    is_empty = True
    for sample in samples:
        is_empty = False
        yield sample
    if is_empty and isinstance(samples, Iterator):
        raise SetupError("it is an iterator that gives nothing, and may have been used up. For no samples, give []")


def _is_sample_file(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike)) and str(value).endswith(_SUFFIXES) and os.path.isfile(value)


def _parquet(file: str) -> Iterator[Any]:
    if importlib.util.find_spec("pyarrow") is None:
        raise SetupError("reading Parquet needs pyarrow in the environment under test; add --with pyarrow")
    import pyarrow.parquet

    reader = pyarrow.parquet.ParquetFile(file)
    if reader.metadata.num_rows > MOST_ROWS:
        raise SetupError(TOO_MANY_ROWS)
    for batch in reader.iter_batches(1024):
        yield from batch.to_pylist()
