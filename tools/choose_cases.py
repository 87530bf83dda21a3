"""Chooses the cases that slow adapters and routes take. For maintainers: `nox -s choose -- [CELL or FAMILY]...`.

Every case runs on every such route. For each behaviour that the cases taken so far do not show, the smallest case that
does is added. None is ever removed, since users' baselines hold them.
"""

import functools
import sys
from collections.abc import Hashable, Sequence
from dataclasses import replace

from dsroundtrip.commands.planning import RunOptions, plan_matrix
from dsroundtrip.commands.settings import default_matrix
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import write_atomically
from dsroundtrip.core.model import DEFAULT_ROUTE, EDITION, Difference, Example, HistoryCase
from dsroundtrip.corpus import chosen
from dsroundtrip.corpus.chosen import Choice
from dsroundtrip.corpus.histories import fitted
from dsroundtrip.engine.checking.planned_examples import planned_examples
from dsroundtrip.engine.checking.run import Engine, by_family
from dsroundtrip.engine.checking.selection import cases_of, every_route, selects, why_not
from dsroundtrip.engine.checking.targets import find_targets
from dsroundtrip.engine.findings.attribution import named, namer
from dsroundtrip.engine.record_parts import new_run
from dsroundtrip.expectations.catalogue import entries
from dsroundtrip.expectations.near_duplicates import broadly
from dsroundtrip.runtime.environments.building import prepare
from dsroundtrip.runtime.processes.session import AdapterSession

# A behaviour, whether a case that is taken shows it, that case's size, and the case.
Seen = tuple[Hashable, bool, int, Choice]


def behaviour(adapter: str, part: Difference) -> Hashable:
    """Its cause where the catalogue knows that, and otherwise its symptom. To refuse is one behaviour."""
    symptom = ("refused",) if part.kind == "refused" else (broadly(part.kind, part.detail), part.manner)
    return adapter, part.regression or (part.routes[0], *symptom)


def _slow_routes(session: AdapterSession) -> set[str]:
    """Of the other routes, those on which the catalogue knows a fault. The slowest adapters cannot take every case."""
    routes, name = session.capabilities.routes, session.target.adapter.name
    known = {entry.route for entry in entries().values() if entry.table.adapter == name} & routes.keys()
    wanted = {DEFAULT_ROUTE, *(route for route in known if not routes[route].raises)}
    is_slow = any(routes[route].cases != "all" for route in wanted)
    return wanted if is_slow and session.capabilities.default.cases != "few" else set()


def _observe(examples: Sequence[Example], session: AdapterSession) -> list[Seen]:
    adapter, routes, seen = session.target.adapter.name, _slow_routes(session), list[Seen]()
    name = namer(session, examples[0], thorough=False)
    if not routes:
        return []
    for example in examples:
        packages = session.target.environment.packages
        if why_not(session.capabilities, packages, example) or not example.cases[0].row_count:
            continue
        taken = {(case.order, route) for case in cases_of(session.capabilities, example) for route in case.routes}
        for case in every_route(session.capabilities, example):
            outcome = named(
                session.run(replace(case, routes=[route for route in case.routes if route in routes])), name
            )
            for part in (part for one in outcome.differences for part in one.split() if part.kind != "hang"):
                choice = Choice(adapter, example.family, example.id, case.order, part.routes[0], EDITION)
                seen.append((behaviour(adapter, part), (case.order, choice.route) in taken, case.size, choice))
    return seen


def _observe_histories(examples: Sequence[Example], session: AdapterSession) -> list[Seen]:
    """Only faults of the catalogue, on the variant and route of their entry: a history costs a hundred samples."""
    adapter, packages, seen = session.target.adapter.name, session.target.environment.packages, list[Seen]()
    own = [one for one in entries().values() if one.table.adapter == adapter and one.table.history]
    name = namer(session, examples[0], thorough=False)
    for variant, capabilities in session.capabilities.histories.items():
        if not selects(capabilities.families, examples[0].family):
            continue
        wanted = [one for one in own if one.table.variant == variant and one.affects(packages)]
        for example in examples:
            given = example.cases[0]
            if not isinstance(given, HistoryCase) or why_not(session.capabilities, packages, example):
                continue
            case = fitted(given, variant, capabilities)
            if case is None or not any(one.route in case.routes for one in wanted):
                continue
            is_taken = any(
                isinstance(one, HistoryCase) and one.variant == variant
                for one in cases_of(session.capabilities, example)
            )
            differences = named(session.run(case), name).differences
            for entry in wanted:
                if (shown := entry.shown_by(differences)) and shown.regression == entry.id:
                    choice = Choice(adapter, example.family, example.id, variant, entry.route, EDITION)
                    seen.append(((adapter, entry.id), is_taken, len(str(case.history)), choice))
                    wanted = [one for one in wanted if one is not entry]
    return seen


def choose(seen: Sequence[Seen]) -> list[Choice]:
    shown = {key for key, is_taken, _, _ in seen if is_taken}
    smallest = {key: choice for key, _, _, choice in sorted(seen, key=lambda one: one[2:], reverse=True)}
    return [choice for key, choice in smallest.items() if key not in shown]


def main(arguments: Sequence[str]) -> None:
    cells = [cell.name for cell in default_matrix().cells if cell.name in arguments]
    request = RunOptions("matrix", families=[word for word in arguments if word not in cells])
    plan = plan_matrix(request, cells, quick=False, full=False, cross=False)
    targets = find_targets([prepare(spec, print) for spec in plan.cells], plan)[0]
    with Engine(plan) as engine:
        families = by_family(planned_examples(engine, new_run("matrix", ()), targets))
        works = [functools.partial(_observe_histories if one[0].is_history else _observe, one) for one in families]
        jobs = [engine.pool.submit(target, work) for target in targets for work in works]
        engine.wait()
    added = set(choose([one for job in jobs for one in job.result or ()]))
    write_atomically(chosen.CHOSEN_FILE, chosen.dumps([*chosen.load(), *added]))
    print(f"{len(added)} cases were chosen. Update the baseline.")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except DsroundtripError as error:
        sys.exit(str(error))
