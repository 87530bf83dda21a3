"""The record of a run, apart from its findings: what was read, with which versions, and what was left out."""

from dataclasses import replace

from dsroundtrip.adapters.libraries import TESTED
from dsroundtrip.adapters.registry import BUILTIN
from dsroundtrip.adapters.users_code import UsersCode
from dsroundtrip.core.model import USER_FAMILY
from dsroundtrip.core.pairing.rule import DATASET, SOURCE
from dsroundtrip.engine.record_parts import recorded_cell
from dsroundtrip.engine.verifying import recording
from dsroundtrip.engine.verifying.passes import Found, PairingRule
from dsroundtrip.engine.verifying.plan import VerifyPlan
from dsroundtrip.engine.verifying.risks import risks
from dsroundtrip.engine.verifying.subject import Subject
from dsroundtrip.runtime.environments.imports import packages_of
from dsroundtrip_reports.record import Result, Run, Verification, VerifiedSide


def describe(run: Run, plan: VerifyPlan, subject: Subject, found: Found, how: PairingRule | None) -> Verification:
    """Fills in `run`, and returns its counts."""
    sides, environment = subject.sides, plan.environment
    stored = {
        name: VerifiedSide(side.source.name, side.source.format.name, side.rows, subject.key_types.get(name, ""))
        for name, side in sides.items()
    }
    if "adapter" in plan.dataset.options:
        stored[DATASET] = replace(stored[DATASET], format=f"read by {plan.adapter}")
    counted = stored.get(SOURCE, stored[DATASET])
    run.sources[counted.name] = found.totals.compared if counted.rows is None else counted.rows
    used = [name for side in sides.values() for name in (TESTED if side.source.is_code else side.source.requires)]
    adapter = plan.dataset.options.get("adapter")
    if adapter and (calls := packages_of(environment, frozenset(UsersCode(adapter).outside_modules - {"dsroundtrip"}))):
        run.calls[plan.adapter] = calls
        used += calls
    versions = {name: environment.packages[name] for name in used if name in environment.packages}
    run.cells = [recorded_cell(environment, versions)]
    library = BUILTIN[plan.adapter].library if plan.adapter in BUILTIN else ""
    run.results = [Result(environment.name, plan.adapter, library, USER_FAMILY, 1)]
    run.notes += [*subject.notes, *found.notes]
    recording.add_type_changes(run, found.totals, subject, plan.intended)
    # Under --cache a dataset may be its own source, which cannot show whether its rows are the right ones.
    has_source = plan.source is not None and plan.source.paths != plan.dataset.paths
    for name, side in sides.items():
        recording.add_damage(run, found.totals, name, side, has_source)
    run.unchecked += found.unchecked
    run.unchecked += [f"The field {name} was not compared: {why}." for name, why in subject.left_out.items()]
    open_to = [] if how or run.command == "seal" else risks(subject.layout, plan.writers, environment.packages)
    checked = Verification(stored[DATASET], stored.get(SOURCE), how or "", plan.key, risks=open_to)
    checked = replace(checked, ignored=list(plan.intended.ignored), tolerances=dict(plan.intended.tolerances))
    checked = replace(checked, is_cache_only="cache" in plan.dataset.options and not has_source)
    return recording.add_counts(run, found.totals, checked)
