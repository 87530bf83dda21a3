"""A built-in adapter's real write and read, around the fault that the file PLANTED_FAULT_FILE names."""

import importlib
import os
from pathlib import Path

from planting import fault_named, kit


class PlantedBuiltin:
    def __init__(self, module):
        self._real = importlib.import_module(module)
        self.coercions = getattr(self._real, "coercions", ())
        self.stored_schema = getattr(self._real, "stored_schema", None)

    def _fault(self):
        name = Path(os.environ["PLANTED_FAULT_FILE"]).read_text()
        return fault_named(name) if name else None

    def write(self, samples, path):
        fault = self._fault()
        self._real.write(fault._before(kit.loads(kit.dumps(list(samples)))) if fault else samples, path)

    def read(self, path):
        fault, rows = self._fault(), self._real.read(path)
        return fault._after(list(rows)) if fault else rows
