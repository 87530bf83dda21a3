"""A runner: answers the host's requests for one adapter."""

from __future__ import annotations

import dataclasses
import json
import os
import socket
import traceback
import warnings
from pathlib import Path
from typing import Any

from dsroundtrip.core import wire
from dsroundtrip.worker import (
    run_case,  # noqa: F401
)
from dsroundtrip.worker.early_imports import ImportWatch
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.protocol import Failure, Request, Runner
from dsroundtrip.worker.queries import CalledModules, ImportAdapter, ImportedVersions, ModulePaths
from dsroundtrip.worker.stage import StageFile
from dsroundtrip.worker.verifying import inspection, steps  # noqa: F401


class _Actions:
    runner: Runner

    def __init__(self, stage: StageFile) -> None:
        self._stage = stage

    def import_adapter(self, source: Any, directory: str) -> dict[str, Any]:
        ImportAdapter(source, directory).answer(self.runner)
        return {}

    def versions(self, modules: dict[str, str]) -> dict[str, Any]:
        return {"imported": ImportedVersions(modules).answer(self.runner)}

    def called(self, module: str) -> dict[str, Any]:
        return {"modules": CalledModules(module).answer(self.runner)}

    def sources(self, modules: list[str]) -> dict[str, Any]:
        return {"paths": ModulePaths(modules).answer(self.runner)}


@dataclasses.dataclass(frozen=True)
class Untyped(Request[str]):
    action: str
    arguments: str

    def answer(self, runner: Runner) -> str:
        arguments, actions = json.loads(self.arguments), runner.state(_Actions)
        actions.runner = runner
        return json.dumps(getattr(actions, self.action)(**arguments))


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
