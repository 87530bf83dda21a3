"""Merges the records of cells that ran apart into the record of one run."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from .causes import STATUSES
from .kinds import rank
from .record import Cell, Finding, Run
from .storage import RecordError
from .text import some

T = TypeVar("T")


def merge(runs: list[Run]) -> Run:
    """One run merges to itself. Work that two records both hold counts once, and a failure in either stays."""
    distinct = [run for index, run in enumerate(runs) if run not in runs[:index]]
    if not distinct:
        raise RecordError("there is no record to merge")
    if len(distinct) == 1:
        return distinct[0]
    for run in distinct:
        if run.bump or run.sweep or run.verification:
            what = "bump" if run.bump else "sweep" if run.sweep else "verify run"
            raise RecordError(f"the record of a {what} cannot be merged with others; report it on its own")
    if len({frozenset(run.routes) for run in distinct}) > 1:
        raise RecordError("the records were run with different --route options, so no one verdict holds for them all")
    if len({bool(run.like) for run in distinct}) > 1:
        raise RecordError("the record of a run with --like can be merged only with others that have --like")
    # Sorted throughout, so that the order of the arguments changes nothing.
    matrices = sorted((run.matrix_cells for run in distinct), key=lambda names: (-len(names), names))
    matrix = _once(name for names in matrices for name in names)

    def place(cell: str) -> tuple[int, str]:
        return matrix.index(cell) if cell in matrix else len(matrix), cell

    distinct.sort(key=lambda run: (sorted(place(c.name) for c in run.cells), repr((run.cells, run.results))))
    return _combine(_tell_cells_apart(distinct), matrix, place)


def missing_from_the_matrix(run: Run) -> str | None:
    """Why the run does not cover its whole matrix."""
    cells = [name for name in run.matrix_cells if name not in {cell.name for cell in run.cells}]
    if cells or not run.matrix_cells:
        return f"There is no record of {', '.join(cells) or 'a matrix'}."
    if run.quick:
        return "A record is of a --quick run, which leaves out most of the corpus."
    if run.chosen_families:
        return "A record is of a run with --family, which leaves out part of the corpus."
    met = {(one.cell, one.adapter) for one in run.results} | {(one.cell, one.adapter) for one in run.not_run}
    pairs = [
        f"{name} in {cell}" for cell in run.matrix_cells for name in run.matrix_adapters if (cell, name) not in met
    ]
    return f"There is no record of {some(pairs)}." if pairs else None


def _combine(runs: list[Run], matrix: list[str], place: Callable[[str], tuple[int, str]]) -> Run:
    def every(name: str) -> list[Any]:
        return [item for run in runs for item in getattr(run, name)]

    def agreed(name: str, otherwise: Any) -> Any:
        values = _once(getattr(run, name) for run in runs if getattr(run, name) is not None)
        return values[0] if len(values) == 1 else otherwise

    def findings(name: str) -> list[Finding]:
        found = _best(every(name), lambda f: (f.id, f.cell), lambda f: (-STATUSES.index(f.status), f.cases))
        return sorted(found, key=lambda f: (place(f.cell), rank(f.kind), f.adapter, f.family, f.id))

    results = _best(every("results"), lambda r: (r.cell, r.adapter, r.family), lambda r: r.cases)
    declared = _best(every("declared"), lambda d: (d.cell, d.adapter, d.family, d.kind, d.detail), lambda d: d.cases)
    cross = _best(every("cross"), lambda c: (c.adapter, c.writer, c.reader), lambda c: (c.failed, c.cases))
    scopes = _best(runs, lambda run: frozenset((r.cell, r.adapter) for r in run.results), lambda run: run.complete)
    seeds = _once(run.seed for run in runs if run.seed is not None)
    notes = _once(every("notes"))
    if len(seeds) > 1:
        notes.append(f"The merged records drew fresh examples with the seeds {', '.join(map(str, seeds))}.")
    return replace(
        runs[0],
        command=agreed("command", "report"),
        arguments=agreed("arguments", [agreed("command", "report")]),
        tool_version=", ".join(_once(run.tool_version for run in runs)),
        platform=", ".join(_once(run.platform for run in runs)),
        started=min(run.started for run in runs),
        seconds=sum(run.seconds for run in scopes),
        seed=agreed("seed", None),
        complete=all(run.complete for run in runs),
        cells=sorted(_best(every("cells"), lambda c: c.name, lambda c: 0), key=lambda c: place(c.name)),
        quick=any(run.quick for run in runs),
        chosen_families=_once(every("chosen_families")),
        like=_once(every("like")),
        matrix_cells=matrix,
        matrix_adapters=_once(every("matrix_adapters")),
        results=sorted(results, key=lambda r: place(r.cell)),
        findings=findings("findings"),
        discoveries=findings("discoveries"),
        differing_cases=sum(run.differing_cases for run in scopes),
        fresh_cases=max(run.fresh_cases for run in runs),
        declared=sorted(declared, key=lambda d: place(d.cell)),
        not_run=sorted(_once(every("not_run")), key=lambda n: place(n.cell)),
        not_compared=_once(every("not_compared")),
        unchecked=_once(every("unchecked")),
        unchecked_adapters=_once(every("unchecked_adapters")),
        baseline=next((run.baseline for run in runs if run.baseline), None),
        update_command=" && ".join(_once(run.update_command for run in _failing(runs) if run.update_command))
        or agreed("update_command", None),
        gate=sorted(_once(every("gate")), key=lambda g: place(g.cell)),
        regressions_checked=sum(run.regressions_checked for run in scopes),
        cross=sorted(cross, key=lambda c: (c.adapter, place(c.writer), place(c.reader))),
        regressions={name: entry for run in reversed(runs) for name, entry in run.regressions.items()},
        sources={name: rows for run in reversed(runs) for name, rows in run.sources.items()},
        picked_from={name: rows for run in reversed(runs) for name, rows in run.picked_from.items()},
        harmed=sorted(_once(every("harmed")), key=lambda h: (place(h.cell), h.adapter, h.source)),
        families={name: summary for run in reversed(runs) for name, summary in run.families.items()},
        route_phrases={
            adapter: {route: text for run in runs for route, text in run.route_phrases.get(adapter, {}).items()}
            for adapter in every("route_phrases")
        },
        calls={name: sorted({it for run in runs for it in run.calls.get(name, ())}) for name in every("calls")},
        scripts={name: script for run in reversed(runs) for name, script in run.scripts.items()},
        notes=notes,
        errors=_once(every("errors")),
    )


def _failing(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.exit_status == 1]


def _once(items: Iterable[T]) -> list[T]:
    # By repr, since some of the record's classes hold lists and cannot be hashed.
    return list({repr(item): item for item in items}.values())


def _best(items: Iterable[T], key: Callable[[T], Hashable], merit: Callable[[T], Any]) -> list[T]:
    best: dict[Hashable, T] = {}
    for item in items:
        if key(item) not in best or merit(item) > merit(best[key(item)]):
            best[key(item)] = item
    return list(best.values())


def _tell_cells_apart(runs: list[Run]) -> list[Run]:
    """Numbers a cell whose name an earlier record gave to other packages."""
    taken: dict[str, dict[str, str]] = {}

    def free_name(cell: Cell) -> str:
        names = (cell.name if number == 1 else f"{cell.name}.{number}" for number in count(1))
        return next(name for name in names if taken.setdefault(name, cell.packages) == cell.packages)

    scripts: dict[str, str] = {}
    apart = []
    for number, run in enumerate(runs, 1):
        is_elsewhere = not any(cell.name in taken for cell in run.cells) and not run.matrix_cells
        names = {cell.name: name for cell in run.cells if (name := free_name(cell)) != cell.name}
        if names or is_elsewhere:  # A finding in a user's samples has one id in every cell.
            ids = {old: f"{old}.{number}" for old, script in run.scripts.items() if scripts.get(old, script) != script}
            run = _renamed(run, names, ids)
        scripts = run.scripts | scripts
        apart.append(run)
    return apart


def _renamed(run: Run, names: dict[str, str], ids: dict[str, str]) -> Run:
    def rename(items: list[Any], **tables: dict[str, str]) -> list[Any]:
        return [
            replace(item, **{key: table.get(getattr(item, key), getattr(item, key)) for key, table in tables.items()})
            for item in items
        ]

    return replace(
        run,
        cells=rename(run.cells, name=names),
        results=rename(run.results, cell=names, shared_with=names),
        findings=rename(run.findings, cell=names, writer=names, id=ids),
        discoveries=rename(run.discoveries, cell=names, writer=names, id=ids),
        declared=rename(run.declared, cell=names),
        not_run=rename(run.not_run, cell=names),
        harmed=rename(run.harmed, cell=names),
        gate=rename(run.gate, cell=names),
        cross=rename(run.cross, writer=names, reader=names),
        scripts={ids.get(name, name): script for name, script in run.scripts.items()},
        notes=run.notes
        + [f"Two cells named {old} had different packages; one is {new}." for old, new in names.items()],
    )
