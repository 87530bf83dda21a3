"""The data that the page's script draws from, packed so that thousands of findings fit in one small file."""

import base64
import gzip
import json
from dataclasses import asdict, fields, is_dataclass
from typing import Any

from .grid import CLASS_OF, classes, columns, family_groups
from .groups import group, in_your_data
from .kinds import KINDS
from .record import Finding, Run
from .text import shown, visible
from .verdict import versions

# The longest text that the page shows. Scripts are whole.
LONGEST = 1200


def plain(value: Any) -> Any:
    """As JSON holds it, with every string fit to show."""
    if isinstance(value, str):
        return shown(value, LONGEST)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    return plain(vars(value)) if is_dataclass(value) else value


def findings_data(run: Run) -> str:
    everything = run.findings + run.discoveries
    position = {id(finding): index for index, finding in enumerate(everything)}
    names = [field.name for field in fields(Finding)]
    # Cells share most of their findings, so each distinct value is stored, and made visible, once.
    numbers: dict[str, int] = {}
    values: list[Any] = []

    def intern(value: object) -> int:
        key = repr(value)
        if key not in numbers:
            numbers[key] = len(values)
            values.append(plain(value))
        return numbers[key]

    table = {name: [intern(getattr(finding, name)) for finding in everything] for name in names}
    table["place"] = [intern(in_your_data(finding)) for finding in everything]
    faults = [
        {
            "where": shown(fault.where),
            "lead": position[id(fault.lead)],
            "all": [position[id(f)] for f in fault.findings],
        }
        for fault in group(run.findings) + group(run.discoveries)
    ]
    grid = columns(run)
    # Pairs, not objects: a name from the record could be `__proto__`.
    rest = {
        "cells": [(cell.name, versions(cell) or cell.name) for cell in run.cells],
        "columns": [asdict(column) | {"outcomes": list(column.outcomes.items())} for column in grid],
        "families": list(family_groups(grid).items()),
        "regressions": list(run.regressions.items()),
        "cases": [(r.cell, r.adapter, r.family, r.cases) for r in run.results],
        "declared": run.declared,
        "notRun": run.not_run,
        "kinds": {name: kind._asdict() for name, kind in KINDS.items()},
        "classes": classes(run),
        "classOf": CLASS_OF,
        "gated": bool(run.baseline or run.bump or run.sweep),
        "firstDiscovery": len(run.findings),
    }
    return _pack({"values": values, "table": table, "faults": faults, **plain(rest)})


def scripts_data(run: Run) -> str:
    """Scripts share most of their paragraphs. The page unpacks them when the first is asked for."""
    blocks: dict[str, int] = {}
    scripts = [
        (name, [blocks.setdefault(block, len(blocks)) for block in script.split("\n\n")])
        for name, script in run.scripts.items()
    ]
    return _pack({"blocks": [visible(block, keep="\n\t") for block in blocks], "scripts": scripts})


def _pack(data: object) -> str:
    # Base64 also leaves nothing that could end the script element that holds it.
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), compresslevel=6, mtime=0)
    return base64.b64encode(packed).decode()
