"""The sides of a bump or a sweep: making their pins comparable, and telling whether they then run different code."""

import itertools
import re
import sys
from collections.abc import Collection, Iterable, Sequence

from packaging.requirements import Requirement

from dsroundtrip.adapters.libraries import TESTED, module_of
from dsroundtrip.adapters.registry import AdapterRef
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import indexes, pin_check, uv
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.environments.credentials import MASK, redact
from dsroundtrip.runtime.environments.pins import Pins
from dsroundtrip.runtime.environments.requirements import leading_name, name_of

_GPU_BUILD = re.compile(r"\+(cu|rocm|xpu)|^nvidia-")


def name_all(pins: Pins) -> None:
    """Asks uv which package each unnamed URL or source tree is, since any of them may be the one under test."""
    for one in pins.unnamed:
        command = ["pip", "compile", "-", "--no-deps", "--no-sources", "--no-header", "--python", sys.executable]
        failure = f"{one.where}: it cannot be told which package {one.url} is. Write the line as NAME @ URL"
        found = pin_check.pins_of(uv.run(command, failure, "\n".join([*pins.places, one.url])))
        if not found:
            raise DsroundtripError(redact(f"{failure}."))
        pins.add(Requirement(f"{found[0].name} @ {one.url}"), is_limit=one.is_limit)
    pins.unnamed.clear()


def choose(old: Pins, new: Pins, tested: Collection[str]) -> tuple[tuple[str, Pins], tuple[str, Pins]]:
    """Of extras that exclude each other, the one that shows every change to the `tested` packages, with its name."""
    every = list(itertools.product(*((side.choices or {"": side}).items() for side in (old, new))))
    pairs = [pair for pair in every if pair[0][0] == pair[1][0]] or every
    pairs.sort(key=lambda pair: [_rank(side, tested) for _, side in pair])
    changes = [_changes(before, after, tested) for (_, before), (_, after) in pairs]
    for (one, other), own in zip(pairs, changes, strict=True):
        if all(others <= own for others in changes):
            return one, other
    names = sorted({name for pair, own in zip(pairs, changes, strict=True) for name, _ in pair if own and name})
    packages = sorted({name for own in changes for name, _, _ in own})
    raise DsroundtripError(
        f"the extras or groups {', '.join(names)} exclude each other, and each changes {', '.join(packages)} in its "
        "own way. Compare one at a time: give the two files that `uv export --extra NAME` or `poetry export` writes."
    )


def _rank(side: Pins, tested: Collection[str]) -> tuple[int, bool]:
    """First what pins most of the tested packages, and then what needs no GPU."""
    return -sum(name in side.lines for name in tested), any(map(_GPU_BUILD.search, side.constraints(())))


def _changes(old: Pins, new: Pins, tested: Collection[str]) -> set[tuple[str, str, str]]:
    pins = {(name, _release(old, name), _release(new, name)) for name in tested}
    return {(name, before, after) for name, before, after in pins if before != after}


def _release(side: Pins, name: str) -> str:
    """Without a local version, in which the builds of one release differ."""
    return " ".join(sorted(one.url or str(one).partition("+")[0] for one in side.lines.get(name, ())))


def check_usable(old: Pins, new: Pins, needed: Collection[str]) -> None:
    """Raises where a side would run other code for a `needed` package than its file means."""
    for name in needed:
        has_moved = old.elsewhere.get(name) != new.elsewhere.get(name)
        for side in (old, new):
            if side.lines.get(name) == [] and (side.is_locked or has_moved):
                raise DsroundtripError(
                    f"{side.path} has {name} only for another Python or platform. Name its Python as `python` under "
                    f"[tool.dsroundtrip], or give a version with --with {name}==VERSION."
                )
            if side.is_locked and len(own := side.lines.get(name, ())) > 1:
                raise DsroundtripError(
                    redact(f"{side.path} locks {' and '.join(map(str, own))}, and does not say which applies here. ")
                    + f"Give one with --with {name}==VERSION, or export the file as requirements."
                )
            if name in side.own_indexes and not indexes.are_set():
                raise DsroundtripError(
                    redact(f"{side.path} takes {name} from {side.own_indexes[name]}, and another index may have ")
                    + "other code under that name. Set UV_INDEX to the index to use."
                )
            if name in side.own_indexes and not side.hashes.get(name):
                raise DsroundtripError(
                    redact(f"{side.path} takes {name} from {side.own_indexes[name]}, and has no hash by which to tell ")
                    + "it from other code of that name. Write the lock again with a newer poetry."
                )
        before, after = (side.hashes.get(name) for side in (old, new))
        is_alike = old.places == new.places and old.lines.get(name) == new.lines.get(name)
        is_alike = is_alike and old.own_files.get(name) == new.own_files.get(name)
        is_release = any(one.specifier for one in old.lines.get(name, ()))
        if before and after and before.isdisjoint(after) and is_alike and is_release:
            raise DsroundtripError(
                f"{old.path} and {new.path} both pin {old.lines[name][0]}, but to different files, and both sides "
                "would take it from one index. Give the two wheels, or two environments."
            )


def sameness(old: Environment, new: Environment) -> str:
    """A sentence for the verdict if both sides are one environment, else nothing.

    Raises if they were meant to differ in a package under test, since nothing would be compared.
    """
    # Sides that are held to other hashes are built apart, even where they resolve alike.
    resolve_alike = (old.resolution, old.python) == (new.resolution, new.python) and MASK not in old.resolution
    if old.interpreter != new.interpreter and not (old.resolution and resolve_alike):
        return ""
    # Two checkouts of a project have its own packages at two paths.
    lines = [line for line in old.spec.differing_lines(new.spec) if line[0] != "-" and "@ file:" not in line]
    moved, asked = sorted(set(map(leading_name, lines))), set(map(name_of, old.requirements))
    if tested := [f"{name} {old.packages[name]}" for name in moved if name in asked and name in old.packages]:
        date = f" as of {new.spec.as_of}" if new.spec.as_of else ""
        raise DsroundtripError(
            f"both sides come to {', '.join(tested)}{date}, so there is nothing to compare. "
            "Pin each side to the release that you mean, with ==, or give lock files."
        )
    sentence = "Both sides are the same environment."
    if absent := [name for name in moved if name not in old.packages]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        sentence += f" Not compared, since nothing that ran needs them: {', '.join(absent[:5])}{more}."
    return sentence


def compared_packages(old: Environment, new: Environment) -> list[str]:
    """Those that differ. Two existing environments may each have the user's project too, which is not the subject."""
    differing = [name for name in old.packages if name in new.packages and old.identity(name) != new.identity(name)]
    subjects = {*map(name_of, old.requirements), *TESTED}
    return [name for name in differing if name in subjects or len(differing) == 1]


def require_unshadowed(adapters: Sequence[AdapterRef], environment: Environment, packages: Iterable[str]) -> None:
    """Raises if an adapter would get the project's own copy of one of these packages, the same on every side."""
    for package in packages:
        for module in _modules(environment, package):
            for adapter in adapters:
                if not adapter.is_builtin and (file := adapter.code.own_copy(module)):
                    raise DsroundtripError(
                        f"{adapter.name} imports {module} from {file}, so no side would run its own {package}. "
                        "Copy the adapter to a folder outside that project, and run the command there."
                    )


def _modules(environment: Environment, package: str) -> list[str]:
    files = environment.distributions[package].files or []
    return sorted({module_of(package), *(file.parts[0].partition(".")[0] for file in files)} - {""})
