"""What an adapter's runners inherit from the process that forks them. `worker/early_imports.py` is the other side."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dsroundtrip.adapters.libraries import HEAVY, LIBRARIES
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.processes.target import Target
from dsroundtrip.runtime.processes.worker import Steps
from dsroundtrip.worker.early_imports import Watched


@dataclass(eq=False)
class Learnt:
    """What all the sessions of one run know about imports."""

    # The libraries that it takes to build the samples.
    needed: set[str] = field(default_factory=set)
    # For each adapter in each cell: what its runners were seen to import before they changed any setting.
    steps: dict[tuple[Environment, str], Steps] = field(default_factory=dict)


class Inheritance:
    def __init__(self, target: Target, learnt: Learnt, builtin_steps: Steps, sample_paths: Iterable[str]) -> None:
        """A built-in adapter starts with `builtin_steps`. A user's starts with nothing, whatever runs beside it."""
        self._target, self._learnt = target, learnt
        self._key = target.environment, json.dumps(target.adapter.source)
        self._first = builtin_steps if target.adapter.is_builtin else ()
        self._paths = [*target.adapter.source["paths"], *sample_paths]
        self._needed = [name for name in learnt.needed if name in target.environment.packages]

    @property
    def steps(self) -> Steps:
        return self._first + self._learnt.steps.get(self._key, ())

    def learn(self, steps: Steps, modules: Sequence[str]) -> None:
        """A runner that had `steps` could have had `modules` too."""
        if steps == self.steps:  # Otherwise another session has got further.
            self._learnt.steps[self._key] = (*steps[len(self._first) :], tuple(modules))

    def watch_load(self, steps: Steps) -> Watched:
        return Watched(libraries=_lacking(self._target.shareable, steps), own_paths=self._paths)

    def watch_case(self, steps: Steps) -> Watched:
        """For the imports inside a user's functions."""
        named = [name for name in self._target.named if name in self._target.shareable]
        return Watched(libraries=_lacking(named, steps), own_paths=self._paths)

    def imported_next(self, imported: Sequence[str], steps: Steps) -> list[str]:
        """What the samples and the `imported` libraries will bring in. A built-in adapter has that from the start."""
        if self._target.adapter.is_builtin:
            return []
        shareable = self._target.shareable
        libraries = [one for one in LIBRARIES.values() if one.import_name in imported and one.import_name in shareable]
        needed = [name for name in self._needed if name in shareable and name not in imported]
        return _lacking([*needed, *(late for one in libraries for late in one.preload)], steps)

    def in_use(self, imported: Sequence[str]) -> list[str]:
        """With the libraries that are imported only once a case runs."""
        return [name for name in HEAVY if name in (*imported, *self._target.named, *self._needed)]


def _lacking(modules: Iterable[str], steps: Steps) -> list[str]:
    """An import that failed in one step is not tried in another."""
    return [name for name in modules if not any(name in step for step in steps)]
