"""The floor: the library calls that the suite makes, with no comparison, no supervision and no report.

It runs in a cell, as `bare_loop.py ADAPTER_MODULE CASES.json`.
"""

import contextlib
import functools
import itertools
import json
import sys
import tempfile
from pathlib import Path

from dsroundtrip.core.model import DEFAULT_ROUTE
from dsroundtrip.core.values.schemas import schema_source
from dsroundtrip.core.values.tagged import decode
from dsroundtrip.worker.adapter import load, settings_taken

adapter = load({"module": sys.argv[1], "paths": []})
taken = functools.cache(settings_taken)


def call(function, case, *arguments):
    settings = {name: value for name, value in case["settings"].items() if name in taken(function)}
    if "schema" in settings:
        settings["schema"] = eval(schema_source(settings["schema"]), {"pa": sys.modules["pyarrow"]})
    return function([decode(row) for row in case["samples"]], *arguments, **settings)


def replay(case, folder):
    written = {}
    for name in case["routes"]:
        route = adapter.routes.get(name, adapter.routes[DEFAULT_ROUTE])
        with contextlib.suppress(BaseException):  # A Rust panic is not an Exception.
            if route.write not in written or name in ("reuse", "new-process"):
                written[route.write], path = None, Path(tempfile.mkdtemp(dir=folder))
                call(route.write, case, path)
                written[route.write] = path
            path = written[route.write]
            if name == "memory":
                list(call(adapter.memory, case))
            elif name in ("edit-row", "edit-array"):  # The probe reads the first rows, again, and after reopening.
                dataset = route.read(path)
                for opened in (dataset, dataset, route.read(path)):
                    [opened[row] for row in range(min(len(case["samples"]), 20))]
            elif name == "indexing":
                dataset = route.read(path)
                [dataset[row] for row in reversed(range(len(dataset)))]
            elif name != "pickle" and path is not None:
                list(itertools.islice(route.read(path), 2 * len(case["samples"]) + 100))
    return written.get(adapter.routes[DEFAULT_ROUTE].write)


for one in json.loads(Path(sys.argv[2]).read_text()):
    with tempfile.TemporaryDirectory() as scratch:
        stored = replay(one, scratch)
        if stored and one["asks_schema"]:
            with contextlib.suppress(Exception):
                adapter.stored_schema(stored)
print("All cases ran.")
