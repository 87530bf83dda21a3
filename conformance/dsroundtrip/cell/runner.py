"""A runner: answers the host's requests for one adapter."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.metadata
import itertools
import os
import platform
import resource
import shutil
import socket
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any

from dsroundtrip.cell import processes, user_samples, wire
from dsroundtrip.cell.adapter import Adapter, load
from dsroundtrip.cell.description import describe
from dsroundtrip.cell.guard import Guard
from dsroundtrip.cell.importing import SetupError, import_source
from dsroundtrip.cell.notebook import error_text
from dsroundtrip.cell.stage import OWN, StageFile
from dsroundtrip.cell.trial import Trial

# Allocators reserve far more than they touch: Arrow's takes 1 GB at its first use.
MEMORY_MARGIN = 2500 << 20
_LEAST_FREE_DISK = 1 << 20


class Runner:
    def __init__(self, folder: Path) -> None:
        self._stage = StageFile(folder)
        self._folders = (folder / "w" / f"case-{number}" for number in itertools.count())
        self._adapter: Adapter | None = None
        self._resident: set[int] = set()
        self._data_size = 0

    def load(self, source: dict[str, Any], imports: list[dict[str, Any]], heavy: list[str]) -> dict[str, Any]:
        """`imports` are the modules that define the classes in a user's samples. `heavy` ones are slow to import."""
        try:
            self._adapter = adapter = load(source)
            for module in imports:
                import_source(module)
        except SetupError:
            raise
        except BaseException as error:
            raise SetupError(f"importing it raised {error_text(error)}{user_samples.place_of(error)}") from None
        self._resident = set(processes.descendants()) if processes.has_children() else set()
        self._data_size = _data_size()
        imported = [name for name in heavy if name in sys.modules]
        return dataclasses.asdict(describe(adapter, imported, imports))

    def versions(self, modules: dict[str, str]) -> dict[str, Any]:
        """The version of each package that has been imported, as the module itself gives it."""
        imported = {}
        for package, name in modules.items():
            if name in sys.modules:
                with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                    version = getattr(sys.modules[name], "__version__", None)
                    imported[package] = str(version or importlib.metadata.version(package))
        return {"imported": imported, "python": platform.python_version()}

    def sources(self, modules: list[str]) -> dict[str, Any]:
        """The file of each module, or its folder if it is a package."""
        files = [Path(file) for name in modules if (file := getattr(sys.modules.get(name), "__file__", None))]
        return {"paths": [str(file.parent if file.stem == "__init__" else file) for file in files]}

    def samples(self, source: dict[str, Any]) -> dict[str, Any]:
        return {"rows": user_samples.load(source)}

    def trial(self, size: int, seconds: float, extra_seconds: float, **request: Any) -> dict[str, Any]:
        assert self._adapter is not None
        _limit_memory(self._data_size + MEMORY_MARGIN + 60 * size if self._data_size else None)
        used: list[Path] = []

        def new_folder() -> Path:
            used.append(next(self._folders))
            used[-1].mkdir(parents=True)
            return used[-1]

        notebook = Trial(
            self._adapter,
            request,
            new_folder,
            lambda notebook: Guard(notebook, self._stage, seconds, extra_seconds, self._resident),
        ).run()
        # A library can swallow a failed write, and must not be blamed for what it then reads.
        if notebook.differences and used and shutil.disk_usage(used[0].parent).free < _LEAST_FREE_DISK:
            raise SetupError("the disk is full; free some space, or point TMPDIR elsewhere")
        self._stage.enter("", OWN, 60 + extra_seconds)
        for folder in used:
            shutil.rmtree(folder, ignore_errors=True)
        return notebook.reply()


def serve(channel: socket.socket, folder: Path) -> None:
    warnings.simplefilter("ignore")
    runner, pid = Runner(folder), os.getpid()
    wire.send(channel, "ready")
    while True:
        try:
            action, arguments = wire.receive(channel)
        except (EOFError, OSError):
            return
        try:
            reply = getattr(runner, action)(**arguments)
        except SetupError as error:
            reply = {"problem": str(error)}
        except OSError as error:
            reply = {"problem": f"a worker cannot use its folder: {error}"}
        except Exception:
            reply = {"fault": traceback.format_exc()}
        if os.getpid() != pid:  # The store forked, and its child came back here.
            return
        wire.send(channel, reply)


def _data_size() -> int:
    with contextlib.suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    return 0


def _limit_memory(limit: int | None) -> None:
    # RLIMIT_AS would break torch, which maps far more than it uses.
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if limit is not None and (hard == resource.RLIM_INFINITY or limit < hard):
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
