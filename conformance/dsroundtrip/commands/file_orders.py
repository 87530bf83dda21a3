"""Files named part-0 to part-11 have two true orders: that of their numbers, and that in which libraries list them."""

import copy
import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.verifying.plan import VerifyPlan
from dsroundtrip.engine.verifying.running import verify
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip_reports.record import Run


def verify_in_best_order(
    blank: Run, plan: VerifyPlan, readers: Readers, folder: Path, progress: Progress
) -> tuple[Run, Iterator[bytes]]:
    """As `verify`, which takes a further order of the files only while rows are out of place."""
    tries = []
    for number, (dataset, one) in enumerate(itertools.product(_orders(plan.dataset), _with_each_source(plan))):
        run, own = copy.deepcopy(blank), folder / str(number)
        own.mkdir()
        os.chmod(own, folder.stat().st_mode)
        tries.append((run, verify(run, replace(one, dataset=dataset), readers, own, progress)))
        if not run.complete or not _misplaced_rows(run):
            return tries[-1]
    return min(tries, key=lambda one: _misplaced_rows(one[0]))


def _with_each_source(plan: VerifyPlan) -> list[VerifyPlan]:
    if plan.seal:
        return [replace(plan, seal=seal, source=seal.source) for seal in plan.seal.in_each_order]
    return [plan] if plan.source is None else [replace(plan, source=source) for source in _orders(plan.source)]


def _misplaced_rows(run: Run) -> int:
    """Those that another order of the files could put right."""
    checked = run.verification
    if checked is None or checked.pairing != "position":
        return 0
    return checked.moved + min(checked.missing, checked.extra + checked.duplicated)


def _orders(side: Source) -> list[Source]:
    """The likeliest first, each with a note on the order that it is in."""
    notes, others = [], []
    for order in side.library_orders:
        early, late = next(pair for pair in zip(order.paths, side.paths, strict=True) if pair[0] != pair[1])
        where = f"{os.path.basename(early)} before {os.path.basename(late)}"
        notes.append(
            f"{side.name} was read in the order of its files' numbers. {order.libraries} would read {where}, "
            "and so give the rows in another order."
        )
        note = f"{side.name} was read as {order.libraries} would read it, with {where}."
        others.append(replace(side, paths=order.paths, notes=[*side.notes, note]))
    return [replace(side, notes=[*side.notes, *notes]), *others]
