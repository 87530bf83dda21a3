"""A target is an adapter on one set of library versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from packaging.specifiers import SpecifierSet

from dsroundtrip.environments.building import Environment
from dsroundtrip.libraries import LIBRARIES, UNSAFE_TO_FORK
from dsroundtrip.offer import Offer
from dsroundtrip.registry import AdapterRef


@dataclass(frozen=True, eq=False)
class Target:
    adapter: AdapterRef
    # The cells that share its work. The first does it.
    environments: Sequence[Environment]
    # Tells this target's findings from the same findings on other versions.
    stamp: str

    @property
    def environment(self) -> Environment:
        return self.environments[0]

    @property
    def cells(self) -> list[str]:
        return [environment.name for environment in self.environments]

    @cached_property
    def is_stateful(self) -> bool:
        """Whether its library is known to remember earlier cases, so that their order would decide a result."""
        library, packages = LIBRARIES.get(self.adapter.library), self.environment.packages
        return bool(library and library.stateful and packages[library.name] in SpecifierSet(library.stateful))

    def shareable(self, modules: Sequence[str]) -> list[str]:
        """Those that its runners can inherit from the process that forks them."""
        safe = [name for name in modules if name not in UNSAFE_TO_FORK]
        return self.adapter.code.importable_first(safe) if safe and not self.adapter.is_builtin else safe

    def phrases(self, offer: Offer) -> dict[str, str]:
        """For each of its own routes that says so: what a person does to take it."""
        shared = LIBRARIES[self.adapter.library].routes if self.adapter.is_builtin else {}
        found = {name: route.when or shared.get(name, "") for name, route in offer.routes.items()}
        return {name: phrase for name, phrase in found.items() if phrase}
