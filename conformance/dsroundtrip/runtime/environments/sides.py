"""Making what two files pin ready to be compared, or refusing it by name."""

import itertools
import re
import sys
from collections.abc import Collection

from packaging.requirements import Requirement

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import indexes, pin_check, uv
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip.runtime.environments.pins import Pins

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
        before, after = (side.hashes.get(name) for side in (old, new))
        is_alike = old.places == new.places and old.lines.get(name) == new.lines.get(name)
        is_alike = is_alike and old.own_files.get(name) == new.own_files.get(name)
        is_release = any(one.specifier for one in old.lines.get(name, ()))
        if before and after and before.isdisjoint(after) and is_alike and is_release:
            raise DsroundtripError(
                f"{old.path} and {new.path} both pin {old.lines[name][0]}, but to different files, and both sides "
                "would take it from one index. Give the two wheels, or two environments."
            )
