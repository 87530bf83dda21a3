"""One case through one adapter: write, read by each route, compare, probe."""

from __future__ import annotations

import functools
import itertools
import pickle
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsroundtrip.cell import probes
from dsroundtrip.cell.adapter import Adapter, Route, settings_taken
from dsroundtrip.cell.guard import FAILED, Guard
from dsroundtrip.cell.notebook import Notebook
from dsroundtrip.model import DEFAULT_ROUTE
from dsroundtrip.values.compare import Expectations
from dsroundtrip.values.differences import HARM, Differences
from dsroundtrip.values.rows import compare_rows, same_rows
from dsroundtrip.values.schemas import schema_source, type_text
from dsroundtrip.values.tagged import decode

# Past twice the rows written and this many more, an iterator counts as endless.
SPARE_ROWS = 100
PROBED_ROWS = 20


class Trial:
    """`request` holds the case's `samples`, `settings` and `routes`.

    It may add `keep`, a folder to write into and leave unread, or `stored`, one to read instead of writing.
    """

    def __init__(
        self, adapter: Adapter, request: dict[str, Any], folders: Callable[[], Path], guard: Callable[[Notebook], Guard]
    ) -> None:
        self.adapter = adapter
        self.request = request
        self.wrote = self._samples()  # The write gets a copy of its own, so it cannot change what is expected.
        self.notebook = Notebook(adapter)
        self.guard = guard(self.notebook)
        self.settings = dict(request["settings"])
        if "schema" in self.settings:
            import pyarrow

            self.settings["schema"] = eval(schema_source(self.settings["schema"]), {"pa": pyarrow})
        self._new_folder = folders
        self._written: dict[Callable[..., Any], Path | None] = {}
        self._schemas: dict[Path, Any] = {}
        self._default_rows: list[Any] | None = None

    def run(self) -> Notebook:
        for name, route in self.adapter.routes.items():
            if self._wants(name):
                self._route(name, route)
        default = self.adapter.routes[DEFAULT_ROUTE]
        if self._default_rows is not None:
            self._memory(default, self._default_rows)
            if not self._harmed():
                self._probe(default, self._default_rows)
        return self.notebook

    def _samples(self) -> list[Any]:
        return [decode(row) for row in self.request["samples"]]

    def _wants(self, name: str) -> bool:
        return name in self.request["routes"] and not self.notebook.tainted

    def _harmed(self) -> bool:
        return self.notebook.is_harmed(DEFAULT_ROUTE)

    def _settings_for(self, function: Callable[..., Any]) -> dict[str, Any]:
        return {name: self.settings[name] for name in _settings_taken(function) if name in self.settings}

    def _write(self, name: str, route: Route) -> Path | None:
        if route.write not in self._written:
            path = Path(self.request["keep"]) if self.request.get("keep") else self._new_folder()
            if self.request.get("stored"):  # A copy, since a reader may leave files of its own.
                shutil.copytree(self.request["stored"], path, dirs_exist_ok=True)
                self._written[route.write] = path
            else:
                write = functools.partial(route.write, self._samples(), path, **self._settings_for(route.write))
                result = self.guard.call(name, route, "write", write, None if route.raises else "refused")
                self._written[route.write] = None if result is FAILED else path
        return self._written[route.write]

    def _read(self, name: str, route: Route, read: Callable[[], Any], kind: str | None = "unreadable") -> Any:
        most = 2 * len(self.wrote) + SPARE_ROWS
        return self.guard.call(name, route, "read", lambda: list(itertools.islice(read(), most)), kind)

    def _route(self, name: str, route: Route) -> None:
        if route.write in self._written and self._written[route.write] is None:
            return
        self.notebook.routes.append(name)
        path = self._write(name, route)
        if route.raises and path is not None and self.wrote:
            self.notebook.fail("lost", "error", name, "swallowed", "the transform raised, and the caller never heard")
        rows = FAILED
        if path is not None and not route.raises and not self.request.get("keep"):
            rows = self._read(name, route, lambda: route.read(path))
            if rows is not FAILED:
                self._judge(name, route, path, rows)
        # What a chance error leaves behind depends on timing. A route that raises on purpose judges that.
        self.guard.check_leaks(name, is_judged=route.raises or rows is not FAILED)

    def _judge(self, name: str, route: Route, path: Path, rows: list[Any]) -> None:
        if name == DEFAULT_ROUTE:
            self._default_rows = rows
        elif route.rows != "ordered" and self._repeats_default(route, rows):
            return
        found = self._compare(name, route, path, self.wrote, rows)
        if "schema" in self._settings_for(route.write) and self._stored_schema(path) is not None:
            _compare_schemas(self.settings["schema"], self._stored_schema(path), found)
        self.notebook.add(name, found, rows)

    def _repeats_default(self, route: Route, rows: list[Any]) -> bool:
        """Shuffled rows that are as wrong as the default read's add nothing, and cannot be paired with certainty."""
        default = self._default_rows
        return default is not None and self._harmed() and same_rows(rows, default, subset=route.rows == "subset")

    def _compare(self, name: str, route: Route, path: Path, wrote: list[Any], rows: list[Any]) -> Differences:
        self.guard.comparing(name)
        expectations = Expectations(route.arrays, self.settings.get("schema"), lambda: self._stored_schema(path))
        return compare_rows(wrote, rows, route.rows, expectations)

    def _stored_schema(self, path: Path) -> Any:
        if path not in self._schemas:
            try:
                self._schemas[path] = self.adapter.stored_schema(path) if self.adapter.stored_schema else None
            except Exception:  # A route may store in a form of its own; dtypes are then judged from the values.
                self._schemas[path] = None
        return self._schemas[path]

    def _memory(self, route: Route, rows: list[Any]) -> None:
        memory, path = self.adapter.memory, self._written[route.write]
        if memory is None or path is None or not self._wants("memory"):
            return
        self.notebook.routes.append("memory")
        twin = self._read("memory", route, lambda: memory(self._samples(), **self._settings_for(memory)), None)
        if twin is FAILED:
            return
        found = self._compare("memory", route, path, twin, rows)
        self.notebook.differences = [
            replace(one, in_memory=not found.found) if DEFAULT_ROUTE in one.routes else one
            for one in self.notebook.differences
        ]
        explained = self.notebook.ways.get(DEFAULT_ROUTE, ())
        found.found = {key: mismatch for key, mismatch in found.found.items() if key[:2] not in explained}
        if not self._harmed():
            self.notebook.add("memory", found, rows)

    def _probe(self, route: Route, rows: list[Any]) -> None:
        path, count = self._written[route.write], min(len(rows), PROBED_ROWS)
        assert path is not None
        if self._wants("pickle"):
            self.notebook.routes.append("pickle")
            self.guard.call("pickle", route, "use", lambda: pickle.dumps(rows[:count]), "unusable")
        if self._wants("reuse"):
            self._reuse(route)
        if route.rows != "ordered" and len(rows) > count:
            return  # Two reads need not start with the same rows.
        has_arrays = any(getattr(part, "ndim", 0) for part in probes.parts(rows[:count]))
        # Last, since an edit that reaches the file spoils it for any later read.
        for name, edit in (("edit-row", probes.edit_row), ("edit-array", probes.edit_arrays)):
            if self._wants(name) and (has_arrays or edit is probes.edit_row):
                self.notebook.routes.append(name)
                probe = functools.partial(probes.edit_changes_later_read, route.read, path, edit, count)
                if self.guard.call(name, route, "use", probe, "unusable") is True:
                    what = "an array in place" if edit is probes.edit_arrays else "a row"
                    self.notebook.fail("unusable", name, name, "edit", f"editing {what} changed a later read")

    def _reuse(self, route: Route) -> None:
        self.notebook.routes.append("reuse")
        path, streams = self._new_folder(), self.adapter.streams and all(type(row) is dict for row in self.wrote)
        settings = self._settings_for(route.write)
        write = functools.partial(probes.write_reusing, route.write, self.wrote, path, streams, **settings)
        if self.guard.call("reuse", route, "write", write, "refused") is not FAILED:
            rows = self._read("reuse", route, lambda: route.read(path))
            if rows is not FAILED:
                found = self._compare("reuse", route, path, self.wrote, rows)
                found.found = {key: difference for key, difference in found.found.items() if key[0] in HARM}
                self.notebook.add("reuse", found, rows)


_settings_taken = functools.lru_cache(maxsize=None)(settings_taken)


def _compare_schemas(declared: Any, stored: Any, found: Differences) -> None:
    for field in declared:
        if field.name in stored.names:
            wrote, read = type_text(field.type), type_text(stored.field(field.name).type)
            if wrote != read:
                found.add("schema", f"{wrote} -> {read}", "schema", (0, field.name), wrote, read)
