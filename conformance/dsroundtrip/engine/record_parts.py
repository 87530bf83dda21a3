"""Parts of a run record that every command fills in alike."""

import datetime as dt
import platform
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dsroundtrip.core.version import __version__
from dsroundtrip.expectations.catalogue import recorded_for
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.environments.requirements import name_of
from dsroundtrip_reports.record import Cell, Run


def new_run(command: str, arguments: Sequence[str]) -> Run:
    started = dt.datetime.now(dt.UTC).isoformat(timespec="seconds")
    return Run(command, list(arguments), __version__, platform.platform(), started)


def give_readable_ids(run: Run) -> None:
    """In one cell, a finding in the user's samples needs no hash to tell it from others."""
    taken: Counter[str] = Counter()
    for number, finding in enumerate(run.findings):
        if finding.source:
            words = (finding.adapter.replace(".py", ""), finding.field, finding.kind)
            name = re.sub(r"[^A-Za-z0-9_]+", "-", "-".join(words)).strip("-")[-120:]
            taken[name.lower()] += 1  # Some file systems ignore case.
            if taken[name.lower()] > 1:
                name += f"-{taken[name.lower()]}"
            run.findings[number] = replace(finding, id=name)
            if finding.id in run.scripts:
                run.scripts[name] = run.scripts.pop(finding.id)


def recorded_cell(environment: Environment, imported: dict[str, str]) -> Cell:
    spec = environment.spec
    asked = [name for name in map(name_of, environment.requirements) if name in environment.packages]
    packages = {name: imported.get(name, environment.packages[name]) for name in (*asked, *imported)}
    requirements = [
        str(item) if item.url else f"{name_of(item)}=={packages[name_of(item)].partition('+')[0]}"
        for item in environment.requirements
        if name_of(item) in packages
    ]
    interpreter = str(spec.interpreter) if spec.interpreter else None
    known = [entry.id for entry in recorded_for(environment.packages)]
    return Cell(spec.name, packages, environment.python, requirements, spec.as_of, interpreter, known)


def family_summaries(names: set[str]) -> dict[str, str]:
    if not names:  # The families import Hypothesis, which is slow.
        return {}
    from dsroundtrip_strategies._families import FAMILIES
    from dsroundtrip_strategies._histories import HISTORY_FAMILIES

    return {name: family.summary for name, family in (FAMILIES | HISTORY_FAMILIES).items() if name in names}
