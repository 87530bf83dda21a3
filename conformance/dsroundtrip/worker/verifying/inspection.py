"""What the host asks of a dataset before it divides the work: its shards, their rows, and what its first rows hold."""

from __future__ import annotations

import importlib
import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from dsroundtrip.core.values.structure import layout
from dsroundtrip.core.values.tagged import pickled
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.batches import Shard, Unreadable
from dsroundtrip.worker.reading.cursor import FETCH, OPEN, Cursor
from dsroundtrip.worker.reading.declaring import declared_schema, require_distinct_names
from dsroundtrip.worker.reading.picking import MOST_ROWS, pick
from dsroundtrip.worker.user_samples import described_rows
from dsroundtrip.worker.verifying.fingerprints import NO_PRINT, field_print, identifying_fields, without_types
from dsroundtrip.worker.verifying.tally import witness

Watcher = Callable[[int, str], None]

_HEAD_ROWS = 256
_HEAD_BYTES = 4 << 20
_CONTEXT_ROWS = 12


def shards(watch: Watcher, reader: str, path: str, options: dict[str, Any]) -> dict[str, Any]:
    watch(0, OPEN)
    module = importlib.import_module(reader)
    try:
        found = []
        for shard in module.shards(path, **options):
            found.append(shard)
            watch(len(found), OPEN)  # The deadline is for each shard, since a reader may have to look into it.
    except BaseException as error:
        found = [Shard(reader, path, rows=0, broken=list(vars(Unreadable.of(error, path)).values()))]
    return {"shards": [vars(shard) for shard in found]}


def count(watch: Watcher, shard: dict[str, Any]) -> dict[str, Any]:
    own, rows, lines, broken = Shard(**shard), 0, 0, []
    try:
        for batch in own.module.batches(own):
            rows, lines = rows + len(batch), lines + batch.lines
            watch(rows, FETCH)
    except Exception as error:
        broken = list(vars(Unreadable.of(error, f"{own.file}, after {rows:,} rows")).values())
    return {"rows": rows, "lines": lines, "broken": broken}


def head(watch: Watcher, shards: list[dict[str, Any]], key: str | None, has_text: bool) -> dict[str, Any]:
    """The fields that tell the first rows apart, and one row of each of their layouts."""
    cursor = Cursor([Shard(**shard) for shard in shards])
    cursor.watch = watch
    bare, failures, names, size, is_record = [], [], {}, 0, False
    context: dict[Any, Any] = {}
    for number, row in itertools.islice(cursor.numbered(), _HEAD_ROWS):
        if type(row) is Unreadable:
            failures.append(row.message)
            continue
        bare.append(without_types(row, has_text))
        is_record |= isinstance(row, tuple)
        names.update(dict.fromkeys(map(str, row)) if isinstance(row, dict) else {})
        described = witness(row)
        if described and len(context) < _CONTEXT_ROWS and (number == 0 or context):
            context.setdefault(layout(described[0]), [number, described[0]])
        size += len(json.dumps(described)) if described else _HEAD_BYTES // 4
        if size > _HEAD_BYTES and len(bare) > 3:
            break
    fields = identifying_fields(bare, is_record)
    if key is not None:
        steps = [key] if key in names else key.split(".")
        fields = [steps] * (not bare or any(field_print(row, steps) != NO_PRINT for row in bare))
    return {
        "fields": fields,
        "names": list(names)[:200],
        "context": list(context.values()),
        "failure": failures[0] if len(failures) > len(bare) else None,
    }


def stored(watch: Watcher, shard: dict[str, Any]) -> dict[str, Any]:
    """How the rows are laid out."""
    own = Shard(**shard)
    watch(0, OPEN)
    try:
        return {"layout": getattr(own.module, "layout", lambda _: {})(own)}
    except Exception:  # Reading its rows will say why.
        return {"layout": {}}


def types(watch: Watcher, shards: list[dict[str, Any]]) -> dict[str, Any]:
    """The distinct `FieldTypes` of these shards, and for each shard the number of its own, or why it has none."""
    distinct: dict[str, int] = {}
    answers: list[int | str] = []
    for shard in shards:
        own = Shard(**shard)
        watch(0, OPEN)
        try:
            text = json.dumps(getattr(own.module, "types", lambda _: {})(own))
        except Exception as error:
            answers.append(Unreadable.of(error, own.file).message)
        else:
            answers.append(distinct.setdefault(text, len(distinct)))
    return {"distinct": list(map(json.loads, distinct)), "shards": answers}


def samples(watch: Watcher, reader: str, paths: list[str], options: dict[str, Any], is_large: bool) -> dict[str, Any]:
    """For `check`: the rows that it runs."""
    own = [Shard(**shard) for path in paths for shard in shards(watch, reader, path, options)["shards"]]
    for shard in own:
        if shard.broken or shard.flaws:
            raise SetupError((shard.broken or shard.flaws)[-1])
    is_large |= sum(shard.rows or shard.claims.get("length") or 0 for shard in own) > MOST_ROWS
    first = next((shard for shard in own if shard.rows), None)
    stored = getattr(first.module, "stored_schema", lambda _: None)(first) if first else None
    if stored is not None:
        require_distinct_names(stored)
    picked = pick(described_rows(_rows(watch, own), pickled), is_large)
    return {"picked": picked if stored is None else picked._replace(schema=declared_schema(stored, picked.rows))}


def _rows(watch: Watcher, shards: list[Shard]) -> Iterator[Any]:
    """Of shards that need not have been counted."""
    lines: dict[str, int] = {}
    for shard in shards:
        cursor = Cursor([replace(shard, lines_before=lines.get(shard.file, 0))])
        cursor.watch = watch
        for _, row in cursor.numbered():
            if type(row) is Unreadable:
                raise SetupError(row.message)
            yield row
        lines[shard.file] = lines.get(shard.file, 0) + cursor.lines
