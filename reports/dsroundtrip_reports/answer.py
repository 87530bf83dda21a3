"""What a plain write and read does, in the sentences that every format opens with, and how to set the rest aside."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .causes import group, releases
from .kinds import HARMFUL
from .own_data import best_sentences, is_as_given
from .record import Run
from .sentences import HISTORY_FAMILY
from .text import agreeing, count, listed, natural, some
from .verified import advice

PLAIN = "With a plain write and read"


def opening(run: Run) -> list[str]:
    said = _of_plain_use(run)
    if run.like and said:
        return [f"These are generated rows in the shape of {listed(run.like)}: data that you may yet meet.", *said]
    return said


def _of_plain_use(run: Run) -> list[str]:
    """Nothing where the verdict says it, or where nothing ran."""
    if run.bump or run.sweep or run.verification or not any(result.cases for result in run.results):
        return []
    if run.routes and "default" not in run.routes:
        return [f"A plain write and read was not run, since you chose only {listed(run.routes)}."]
    if run.sources:
        return best_sentences(run)
    plain = [one for one in run.findings if one.ordinary and one.writer is None]
    if not plain and all(result.family.startswith(HISTORY_FAMILY) for result in run.results):
        return ["Only histories were run, so this says little about a plain write and read."]
    if run.command == "explore":
        found = count(len(group(run, plain)), "unknown fault") if plain else "no unknown fault"
        return [f"{PLAIN}, the search found {found}."]
    ran = list(dict.fromkeys(result.adapter for result in run.results if result.cases))
    harming = [name for name in ran if any(one.adapter == name and one.severity in HARMFUL for one in plain)]
    rest = [name for name in ran if name not in harming and run.has_checked(name)]
    exact = [name for name in rest if not any(one.adapter == name for one in plain)]
    parts = [
        _doing(harming, ran, "harm", "some of them" if run.like else "some samples"),
        _doing(
            [name for name in rest if name not in exact],
            ran,
            "harm",
            "none that were tried, though some are converted or refused",
        ),
        _doing(exact, ran, "keep", "all that were tried intact"),
    ]
    return [f"{PLAIN}, {'; '.join(filter(None, parts)) or 'not all could be checked'}."]


def _doing(adapters: list[str], ran: list[str], verb: str, rest: str) -> str:
    if not adapters:
        return ""
    who = listed(adapters) if len(adapters) <= 3 else f"{len(adapters)} of {len(ran)} adapters"
    return f"{who} {agreeing(verb, len(adapters))} {rest}"


class SafeFamilies(NamedTuple):
    adapter: str
    version: str
    # Those whose values all come back in ordinary use, and how many ran.
    names: list[str]
    total: int


def safe_families(run: Run, owner: str) -> list[SafeFamilies]:
    versions = {cell.name: "".join(releases(run, owner, [cell.name])) for cell in run.cells}
    ran, unsafe = defaultdict(set), defaultdict(set)
    for result in run.results:
        is_own = (result.library or result.adapter) == owner and not result.family.startswith(HISTORY_FAMILY)
        if result.cases and is_own and run.has_checked(result.adapter):
            ran[result.adapter, versions.get(result.cell, "")].add(result.family)
    for one in run.findings:
        if one.ordinary and one.severity != "converts":
            unsafe[one.adapter, versions.get(one.cell, "")].add(one.family)
    # The adapter that takes the most families stands for its library.
    keys = sorted(ran, key=lambda key: (len(key[0]), key[0], natural(key[1])))
    return [SafeFamilies(*key, sorted(ran[key] - unsafe[key], key=_plainest_first), len(ran[key])) for key in keys]


def _plainest_first(family: str) -> tuple[bool, bool, bool, str]:
    return family != "uniform-scalars", family != "ragged-lists", not family.startswith("uniform"), family


def what_is_safe(run: Run, owner: str) -> str:
    if run.command == "explore" or run.like or (run.routes and "default" not in run.routes):
        return ""
    by_adapter: dict[str, list[SafeFamilies]] = defaultdict(list)
    for one in safe_families(run, owner):
        by_adapter[one.adapter].append(one)
    whole = [name for name, own in by_adapter.items() if all(len(one.names) == one.total for one in own)]
    parts = [f"all that {listed(whole)} {agreeing('take', len(whole))}"] if whole else []
    if others := [own for name, own in by_adapter.items() if name not in whole]:
        adapter, version, safe, total = others[0][-1]
        such = f", such as {listed(safe[:2])}" if safe else ""
        parts.append(f"{len(safe)} of {count(total, 'family', 'families')} in {f'{adapter} {version}'.strip()}{such}")
    return "; ".join(parts)


def setting_aside(run: Run) -> Iterator[str]:
    """The options that would pass what fails this run, where that may not apply to the user."""
    failing = [one for one in run.findings if one.status == "new"]
    if run.verification:
        yield from advice(run, run.verification)
    if run.command == "explore" or run.verification:
        return
    plain = [one for one in failing if one.ordinary]
    if len(plain) < len(failing) and "default" in (run.routes or ["default"]):
        yield 'If you only write and read plainly, add --route default (in the settings: routes = ["default"]).'
    mild = [name for name in ("rounds", "converts", "refuses") if any(one.severity == name for one in plain)]
    # What harms a user's rows as they are is nothing to set aside.
    given = {one.regression or one.kind for one in plain if is_as_given(one) and one.severity not in mild}
    others = [
        one.regression or one.kind for one in plain if one.severity not in mild and (one.source or one.regression)
    ]
    names = [*mild, *[name for name in others if name not in given][:1]]
    if names:
        options = " ".join(f"--allow {name}" for name in names)
        yield f"To accept what does not matter to you, add for example {options} (in the settings: allow = [...])."


def not_run(run: Run) -> Iterator[str]:
    """What was left out, apart from what ran in another cell, and the families that an adapter never takes."""
    ran = {result.adapter for result in run.results}
    in_a_sweep = {release.cell for release in run.sweep.releases if release.verdict == "not run"} if run.sweep else ()
    reasons: dict[str, list[str]] = defaultdict(list)
    partial: dict[str, list[str]] = defaultdict(list)
    for entry in run.not_run:
        if entry.routes:
            routes = (route for route in entry.routes[:1] if route not in run.route_phrases.get(entry.adapter, ()))
            partial[entry.reason] += [f"the route {route} of {entry.adapter}" for route in routes]
        elif entry.families and entry.obstacle != "not taken":
            partial[entry.reason].append(
                entry.adapter if run.sources or run.like else f"some families of {entry.adapter}"
            )
        elif not entry.families and entry.cell not in in_a_sweep:
            is_by_design = entry.adapter in ran and entry.obstacle == "not installed" and not run.bump
            where = f" in {entry.cell}" if entry.adapter in ran else ""
            names = reasons[entry.reason]  # Even without a name, this fixes the reason's place in the line.
            if not is_by_design:
                names.append((entry.adapter or entry.cell) + where)
        elif entry.families and entry.adapter not in ran:
            reasons[entry.reason].append(entry.adapter)
    for found in (reasons, partial):
        if parts := [f"{some(names, 4)} ({reason})" for reason, names in found.items() if names]:
            yield "Not run: " + "; ".join(parts)
