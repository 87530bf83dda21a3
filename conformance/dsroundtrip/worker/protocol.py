"""What the host can ask of a runner.

Each request is a data class that derives from `Request[ITS_REPLY]`, and lives beside the code that answers it. The host
sends it with `RunnerConnection.ask`, and the runner calls its `answer`. `core.wire` says what the two may hold.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from dsroundtrip.worker.early_imports import ImportWatch
from dsroundtrip.worker.stage import StageFile

Reply = TypeVar("Reply", covariant=True)
State = TypeVar("State")


class Connect(NamedTuple):
    """Goes to a worker with a socket, and asks for a keeper of runners at its other end."""

    folder: str
    # The modules to import first, in groups.
    steps: tuple[tuple[str, ...], ...]


class Runner:
    """The process that answers, as a request sees it."""

    def __init__(self, folder: Path, imports: ImportWatch) -> None:
        self.folder = folder
        self.stage = StageFile(folder)
        self.imports = imports
        self._states: dict[object, Any] = {}

    def state(self, make: Callable[[StageFile], State]) -> State:
        """What `make` gave when it was first asked for. It lasts from request to request, until the runner ends."""
        if make not in self._states:
            self._states[make] = make(self.stage)
        state: State = self._states[make]
        return state


class Request(ABC, Generic[Reply]):
    @abstractmethod
    def answer(self, runner: Runner) -> Reply:
        """Runs in the runner. A `SetupError` reaches the user as an error with the same words."""


@dataclass(frozen=True)
class Failure:
    """Sent in place of a reply, when the run cannot go on."""

    message: str
