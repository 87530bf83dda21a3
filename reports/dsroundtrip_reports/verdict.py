"""The sentences that sum a run up, so that every format says the same."""

from collections import defaultdict
from typing import NamedTuple

from .groups import group, worst
from .kinds import KINDS
from .record import Bump, Cell, CrossRead, Fault, Run, Sweep
from .text import count, some

# What tells cells apart for a reader. numpy, torch and zstd only come along.
_BACKGROUND = ("numpy", "torch", "zstd")


class Verdict(NamedTuple):
    word: str
    sentence: str
    # "good", "bad" or "error".
    tone: str


def verdict(run: Run) -> Verdict:
    cases = run.cases_run
    if run.errors:
        return Verdict("Could not run", f"{count(len(run.errors), 'error')} kept the run from doing its job.", "error")
    if not cases:
        return Verdict("Could not run", "No case was run.", "error")
    if run.exit_status == 2 and run.unchecked:
        things = count(len(run.unchecked), "thing")
        return Verdict("Not checked", f"{things} could not be checked, in a run of {count(cases, 'case')}.", "error")
    if run.exit_status == 2:
        return Verdict("Incomplete", f"The run stopped early, after {count(cases, 'case')}.", "error")
    found = _bump(run, run.bump) if run.bump else _sweep(run.sweep) if run.sweep else _gate(run, cases)
    caveats = " The run stopped early." * (not run.complete) + " Not all could be checked." * bool(run.unchecked)
    return Verdict(found[0], found[1] + caveats, "good" if run.ok else "bad")


def _gate(run: Run, cases: int) -> tuple[str, str]:
    scope = count(cases, "case") + (f" in {len(run.cells)} cells" if len(run.cells) > 1 else "")
    new = [finding for finding in run.findings if finding.status == "new"]
    parts = []
    if kind := worst(finding.kind for finding in new):
        faults = count(len(group(new)), "new fault" if run.baseline else "fault")
        parts.append(f"{faults} ({count(len(new), 'finding')}) over {scope}. The worst: {KINDS[kind].headline}.")
    if run.gate:
        parts.append(f"The run departs from what is recorded in {count(len(run.gate), 'place')}.")
    if parts:
        return "Failed", " ".join(parts)
    if run.differing_cases:
        return "Nothing new", f"{scope}, of which {run.differing_cases:,} differ in ways that are known or allowed."
    if kind := worst(finding.kind for finding in run.findings):
        statuses = " or ".join(sorted({finding.status for finding in run.findings}, reverse=True))
        accepted = count(len(run.findings), f"{statuses} finding")
        return "Nothing new", f"{scope}, with {accepted}. The worst: {KINDS[kind].headline}."
    caveats = ["declared coercions"] * bool(run.declared) + ["values that were not compared"] * bool(run.not_compared)
    return "Passed", f"{scope} came back the same{', apart from ' + ' and '.join(caveats) if caveats else ''}."


def _bump(run: Run, bump: Bump) -> tuple[str, str]:
    old, new = sides(run, bump)
    parts = []
    if bump.worse or bump.fixed:
        kind = worst(change.kind for change in bump.worse)
        worse = f"{len(bump.worse):,} worse (the worst: {KINDS[kind].headline})" if kind else "nothing worse"
        parts.append(f"{worse}, {len(bump.fixed):,} fixed")
    if any(read.failed for read in crossing(run, bump.old, bump.new)):
        parts.append("the new side cannot read all of the old side's data")
    elif any(read.failed for read in crossing(run, bump.new, bump.old)):
        parts.append("the old side cannot read all of the new side's data")
    word = "Worse" if not run.ok else "No worse" if parts else "No change"
    return word, f"{old} -> {new}: {'; '.join(parts) or 'every case has the same outcome'}."


def _sweep(sweep: Sweep) -> tuple[str, str]:
    if not sweep.releases or sweep.requirement is None:
        return "No answer", "The first release was not run, so there is nothing to compare with."
    first = f"{sweep.package} {sweep.releases[0].version}"
    worse = [release.version for release in sweep.releases if release.verdict == "worse"]
    skipped = sum(release.verdict == "not run" for release in sweep.releases)
    rest = f" {count(skipped, 'release')} could not be run." if skipped else ""
    if not worse:
        return "No worse", f"No release that ran is worse than {first}.{rest}"
    verb = "is" if len(worse) == 1 else "are"
    return "Worse", f"{count(len(worse), 'release')} {verb} worse than {first}, the first being {worse[0]}.{rest}"


def crossing(run: Run, writer: str, reader: str) -> list[CrossRead]:
    return [read for read in run.cross if (read.writer, read.reader) == (writer, reader) and writer != reader]


def sides(run: Run, bump: Bump) -> tuple[str, str]:
    """The two sides of a bump, by the packages in which they differ. Failing that, by their names."""
    packages = {cell.name: cell.packages for cell in run.cells}
    old, new = packages.get(bump.old, {}), packages.get(bump.new, {})
    differing = [name for name in old if name in new and old[name] != new[name]]
    if not differing:
        return bump.old, bump.new
    return some(f"{name} {old[name]}" for name in differing), some(f"{name} {new[name]}" for name in differing)


def versions(cell: Cell) -> str:
    """`litdata 0.2.67, pyarrow 27.0.0`."""
    names = [name for name in cell.packages if name not in _BACKGROUND] or list(cell.packages)
    return ", ".join(f"{name} {cell.packages[name]}" for name in names)


def history(sweep: Sweep, fault: Fault) -> str:
    """`came in 0.2.70, fixed in 0.2.73, back in 0.2.76`."""
    events: list[str] = []
    had, skipped = None, False
    for release in sweep.releases:
        if release.verdict == "not run":
            skipped = True
            continue
        has = release.version in fault.findings
        # Behind a release that did not run, the change may have come earlier.
        when = f"{'by' if skipped else 'in'} {release.version}"
        if has and had is None:
            events.append(f"already in {release.version}")
        elif has and not had:
            events.append(f"{'back' if events else 'came'} {when}")
        elif had and not has:
            worse = KINDS.get(fault.gave_way_to.get(release.version, ""))
            events.append(f"gave way to {worse.headline} {when}" if worse else f"fixed {when}")
        had, skipped = has, False
    return ", ".join(events + ["not fixed"] * bool(had))


def why_not_run(run: Run, cell: str) -> str:
    return some(entry.reason for entry in run.not_run if entry.cell == cell) or "no reason was recorded"


def fate_of_samples(run: Run, cell: str) -> dict[str, list[str]]:
    """The adapters that ran the user's samples in a cell, by what became of them. Intact comes first."""
    if run.command == "explore":  # It runs variations on them, and leaves out what is known.
        return {}
    kinds = defaultdict(list)
    for finding in run.findings:
        if (finding.cell, finding.family) == (cell, "samples"):
            kinds[finding.adapter].append(finding.kind)
    coerced = {entry.adapter for entry in run.declared if (entry.cell, entry.family) == (cell, "samples")}
    fates: dict[str, list[str]] = {
        fate: [] for fate in ("Intact", "Intact, with declared coercions", "Refused", "Not checked", "Not intact")
    }
    for result in run.results:
        if (result.cell, result.family) == (cell, "samples") and result.cases:
            kind = worst(kinds[result.adapter])
            if kind is None and any(
                text.startswith((f"{result.adapter}:", f"{result.adapter} in {cell}:")) for text in run.unchecked
            ):
                fates["Not checked"].append(result.adapter)
            elif kind is None:
                fates["Intact, with declared coercions" if result.adapter in coerced else "Intact"].append(
                    result.adapter
                )
            elif kind == "refused":
                fates["Refused"].append(result.adapter)
            else:
                fates["Not intact"].append(f"{result.adapter} ({KINDS[kind].headline})")
    return {fate: adapters for fate, adapters in fates.items() if adapters}
