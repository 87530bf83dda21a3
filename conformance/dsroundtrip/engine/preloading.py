"""What a cell's worker imports, so that the processes which it forks need not."""

from collections.abc import Iterable, Iterator

from dsroundtrip.engine.plan import Plan
from dsroundtrip.environments.building import Environment
from dsroundtrip.libraries import HEAVY, LIBRARIES, UNSAFE_TO_FORK, module_of, package_of
from dsroundtrip.registry import AdapterRef


def modules_for(plan: Plan, environment: Environment, needs_torch: bool) -> list[str]:
    modules = ["torch"] if needs_torch and "torch" in environment.packages else []
    for adapter in plan.adapters:
        if adapter.is_builtin and all(package in environment.packages for package in adapter.requires):
            packages = [name for name in (*adapter.requires, *adapter.uses) if name in environment.packages]
            used = list(map(module_of, packages))
            modules += [name for name in used if name not in UNSAFE_TO_FORK]
            if UNSAFE_TO_FORK.isdisjoint(used):
                modules += [adapter.source[part] for part in ("module", "histories") if part in adapter.source]
            modules += _late(packages)
    shared = _of_users([adapter for adapter in plan.adapters if not adapter.is_builtin])
    packages = [name for name in map(package_of, shared) if name in environment.packages]
    return list(dict.fromkeys([*modules, *map(module_of, packages), *_late(packages)]))


def _late(packages: Iterable[str]) -> Iterator[str]:
    """What these libraries import only once they are used."""
    return (late for name in packages if name in LIBRARIES for late in LIBRARIES[name].preload)


def _of_users(adapters: list[AdapterRef]) -> list[str]:
    """Only what all of them import, since each one's scripts ask for every library that its runner holds."""
    shared = [name for name in HEAVY if name not in UNSAFE_TO_FORK] if adapters else []
    for adapter in adapters:
        if shared:
            shared = adapter.code.importable_first([name for name in shared if name in adapter.code.libraries])
    return shared
