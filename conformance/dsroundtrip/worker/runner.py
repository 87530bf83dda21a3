"""A runner: answers the host's requests for one adapter."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import json
import os
import shutil
import socket
import sys
import time
import traceback
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from dsroundtrip.core import wire
from dsroundtrip.core.model import RemedySteps
from dsroundtrip.worker import processes, user_samples
from dsroundtrip.worker.adapter import Adapter, load
from dsroundtrip.worker.calling import modules_called
from dsroundtrip.worker.description import describe
from dsroundtrip.worker.early_imports import ImportWatch
from dsroundtrip.worker.guard import Guard
from dsroundtrip.worker.histories.trial import HistoryTrial
from dsroundtrip.worker.importing import SetupError, edited_since, import_source, named_by
from dsroundtrip.worker.outcome_builder import OutcomeBuilder, error_text
from dsroundtrip.worker.protocol import Failure, Request, Runner
from dsroundtrip.worker.remedying import changed
from dsroundtrip.worker.stage import OWN, StageFile
from dsroundtrip.worker.tracing import noting_calls
from dsroundtrip.worker.trial import Trial
from dsroundtrip.worker.verifying import inspection
from dsroundtrip.worker.verifying.steps import Steps, Watch

# A case may touch this much memory, and so many times more than its samples take.
_MEMORY_MARGIN = 2500 << 20
_COPIES = 20
_SECONDS_PER_BYTE = 1e-7
_LEAST_FREE_DISK = 1 << 20


class _Actions:
    def __init__(self, stage: StageFile) -> None:
        self._stage = stage
        self._steps = Steps(self._stage)
        self.folder = Path()
        self._folders = (self.folder / "w" / f"case-{number}" for number in itertools.count())
        self._adapter: Adapter | None = None
        self._resident: set[int] = set()
        self._loaded_at = time.time()
        self._memory_at_load = 0
        self._modules: list[ModuleType] = []

    def load(self, source: Any, imports: list[Any], heavy: list[str]) -> dict[str, Any]:
        """`imports` are the modules that define the classes in a user's samples. `heavy` ones are slow to import."""
        before = set(sys.modules)
        try:
            self._adapter = adapter = load(source)
            own = [it for name, it in list(sys.modules.items()) if name not in before and type(it) is ModuleType]
            self._modules = own
            for module in imports:
                import_source(module)
        except SetupError:
            raise
        except BaseException as error:
            raise SetupError(f"importing it raised {error_text(error)}{user_samples.place_of(error)}") from None
        self._resident = set(processes.descendants()) if processes.has_children() else set()
        self._memory_at_load = processes.memory_in_use(os.getpid())
        imported = [name for name in heavy if name in sys.modules]
        return dataclasses.asdict(describe(adapter, imported, named_by(own, heavy), imports))

    def import_adapter(self, source: dict[str, Any], directory: str) -> dict[str, Any]:
        """For a reader, ahead of every library. Opening the dataset meets any error again, and reports it."""
        os.chdir(directory)
        try:
            import_source(source)
        except BaseException:
            sys.modules.pop(source["module"], None)
        return {}

    def versions(self, modules: dict[str, str]) -> dict[str, Any]:
        """The version of each package that has been imported, as the module itself gives it."""
        imported = {}
        for package, name in modules.items():
            if name in sys.modules:
                with contextlib.suppress(ModuleNotFoundError):
                    imported[package] = str(getattr(sys.modules[name], "__version__", None) or _listed_version(package))
        return {"imported": imported}

    def called(self, module: str) -> dict[str, Any]:
        """The modules that the adapter in this module calls."""
        return {"modules": modules_called(sys.modules[module], self._modules) if module in sys.modules else []}

    def sources(self, modules: list[str]) -> dict[str, Any]:
        """The file of each module, or its folder if it is a package."""
        files = [Path(file) for name in modules if (file := getattr(sys.modules.get(name), "__file__", None))]
        return {"paths": [str(file.parent if file.stem == "__init__" else file) for file in files]}

    def is_stale(self) -> dict[str, Any]:
        return {"stale": edited_since(self._loaded_at - 0.02)}  # A file's time lags the clock by a tick.

    def look(self, question: str, deadline: float, **arguments: Any) -> dict[str, Any]:
        """`question` is a function of `engine.verifying.looks`."""
        watch = functools.partial(Watch(self._stage, deadline), "")
        answer: dict[str, Any] = getattr(inspection, question)(watch, **arguments)
        return answer

    def step(self, **request: Any) -> dict[str, Any]:
        return self._steps.take(**request)

    def trial(self, size: int, seconds: float, extra_seconds: float, **request: Any) -> dict[str, Any]:
        assert self._adapter is not None
        used: list[Path] = []
        before = processes.memory_in_use(os.getpid())

        def guard(builder: OutcomeBuilder) -> Guard:
            """Called once the samples are built, which shows what they take: their description may be far smaller."""
            now = processes.memory_in_use(os.getpid())
            taken = max(now - before, 0)
            self._stage.most_memory = now and now + _MEMORY_MARGIN + _COPIES * max(taken, 3 * size)
            return Guard(builder, self._stage, seconds, extra_seconds + taken * _SECONDS_PER_BYTE, self._resident)

        def new_folder() -> Path:
            used.append(next(self._folders))
            used[-1].mkdir(parents=True)
            return used[-1]

        adapter = changed(self._adapter, RemedySteps(**request["change"])) if "change" in request else self._adapter
        trial = (HistoryTrial if "history" in request else Trial)(adapter, request, new_folder, guard)
        with noting_calls(request["calls"]) if "calls" in request else contextlib.nullcontext():
            builder = trial.run()
        # A library can swallow a failed write, and must not be blamed for what it then reads.
        if builder.differences and used and shutil.disk_usage(used[0].parent).free < _LEAST_FREE_DISK:
            raise SetupError("the disk is full; free some space, or point TMPDIR elsewhere")
        self._stage.enter("", OWN, 60 + extra_seconds)
        for folder in used:
            shutil.rmtree(folder, ignore_errors=True)
        builder.littered |= processes.memory_in_use(os.getpid()) > self._memory_at_load + _MEMORY_MARGIN // 2
        return builder.reply()


def _listed_version(package: str) -> str:
    import importlib.metadata  # It takes a tenth of a worker's start, and few packages need it.

    return importlib.metadata.version(package)


@dataclasses.dataclass(frozen=True)
class Untyped(Request[str]):
    action: str
    arguments: str

    def answer(self, runner: Runner) -> str:
        arguments, actions = json.loads(self.arguments), runner.state(_Actions)
        actions.folder = runner.folder
        with runner.imports.watching(**arguments.pop("watch", {})):
            reply = getattr(actions, self.action)(**arguments)
        if self.action == "load":
            reply["has_changed_settings"] = runner.imports.has_seen_change()
        return json.dumps(reply)


def serve(channel: socket.socket, folder: Path, watch: ImportWatch) -> None:
    warnings.simplefilter("ignore")
    runner, pid = Runner(folder, watch), os.getpid()
    wire.send(channel, pid)
    while True:
        try:
            request: Request[object] = wire.receive(channel)
        except (EOFError, OSError):
            return
        reply = _answer(request, runner)
        if os.getpid() != pid:  # The store forked, and its child came back here.
            return
        wire.send(channel, reply)


def _answer(request: Request[object], runner: Runner) -> object:
    try:
        return request.answer(runner)
    except SetupError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure("a worker ran out of memory, which says nothing of the data. Give it more")
    except OSError as error:
        return Failure(f"a worker cannot use its folder: {error}")
    except Exception:
        return Failure(f"dsroundtrip itself failed in a worker; please report this:\n{traceback.format_exc()}")
