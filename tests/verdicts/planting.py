"""Stores made of the faults in `benchmarks/stores`. Cells import this, so it needs numpy alone."""

import functools
import importlib
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "benchmarks" / "stores"
sys.path.insert(0, str(FOLDER))
kit = importlib.import_module("store_kit")

FILES = sorted(FOLDER.glob("faulty_*.py"))
# A fault whose kind is always `extra`, so that it can be allowed by kind.
PADDING = "padding"


def faults_in(files):
    items = (item for file in files for item in vars(importlib.import_module(file.stem)).items())
    return {name: item for name, item in items if isinstance(item, kit.Store)}


@functools.cache
def fault_named(name):
    """Thousands of runners load a planted store, so each imports only its own fault's file."""
    return faults_in(file for file in FILES if name.encode() in file.read_bytes())[name]


class Planted(kit.Store):
    """An exact store with a `known` fault, and on top of that the planted `fault`. Either may be None.

    With `field`, they touch only that field, so that many stores can share one row.
    """

    def __init__(self, fault, known=None, field=None, families=("*",)):
        self.fault, self.known, self.field, self.families = fault, known, field, families

    def write(self, samples, path):
        rows = kit.loads(kit.dumps(list(samples)))
        rows = self._damaged(rows) if self.field is None else [self._with_damaged_field(row) for row in rows]
        (path / "data").write_bytes(kit.dumps(rows))

    def read(self, path):
        rows = kit.loads((path / "data").read_bytes())
        return fault_named(self.fault)._after(rows) if self.fault else rows

    def _damaged(self, rows):
        for name in (self.known, self.fault):
            rows = rows if name in (None, PADDING) else fault_named(name)._before(rows)
        return [self._padded(row) for row in rows] if self.known == PADDING else rows

    def _with_damaged_field(self, row):
        if type(row) is not dict or self.field not in row:
            return row
        return {**row, self.field: self._damaged([row[self.field]])[0]}

    def _padded(self, value):
        if self.field and type(value) is list:
            return [*value, "padding"]
        return {**value, "padding": None} if type(value) is dict else value
