"""The sentences that sum a run up, so that every format says the same."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .causes import Cause, group, worst
from .kinds import KINDS, Kind
from .record import Bump, BumpChange, CaseResult, Cell, CrossRead, Fate, Fault, Release, Run, Sweep, Unseen
from .sentences import HISTORY_FAMILY
from .text import count, some
from .verified import apart_from, verdict_of

# What tells cells apart for a reader. numpy, torch and zstd only come along.
_BACKGROUND = ("numpy", "torch", "zstd")
# What became of a cause in a bump: as a heading, and in a count.
FATES: dict[Fate, tuple[str, str]] = {
    "new": ("New", "new"),
    "spread": ("In more cases than before", "in more cases"),
    "moved": ("Worse for some cases, fixed for others", "worse for some cases"),
    "instead": ("New, for cases that were no better before", "new but no worse"),
    "hidden": ("Hidden by another failure, in some or all cases", "hidden"),
    "partly": ("Fixed for some cases, still there for others", "partly fixed"),
    "gone": ("Gone", "gone"),
}
# What keeps a case from showing a fault. Any other kind is harm, after which no probe runs.
_HIDDEN_BY: dict[CaseResult, str] = {
    "refused": "the write raises",
    "unreadable": "the read raises",
    "crash": "the process dies",
    "hang": "a call hangs",
    "not run": "that was not run",
}


Tone = Literal["good", "bad", "error"]
_TONES: dict[int, Tone] = {0: "good", 1: "bad", 2: "error"}


class Verdict(NamedTuple):
    word: str
    sentence: str
    tone: Tone


def verdict(run: Run) -> Verdict:
    if run.verification:
        return Verdict(*verdict_of(run, run.verification), _TONES[run.exit_status])
    if run.errors:
        return Verdict("Could not run", f"{count(len(run.errors), 'error')} kept the run from doing its job.", "error")
    if not run.cases_run:
        return Verdict("Could not run", "No case was run.", "error")
    if run.exit_status == 2 and run.unchecked:
        things = count(len(run.unchecked), "thing")
        return Verdict("Not checked", f"{things} could not be checked, in a run of {_scope(run)}.", "error")
    if run.exit_status == 2:
        return Verdict("Incomplete", f"The run of {_scope(run)} stopped early.", "error")
    word, sentence = _bump(run, run.bump) if run.bump else _sweep(run.sweep) if run.sweep else _gate(run)
    if not run.complete:
        sentence += " The run stopped early."
    if run.unchecked:
        sentence += " Not all could be checked."
    if run.routes:
        sentence += f" Only these routes count: {', '.join(run.routes)}."
    if run.chosen_families:
        sentence += f" Only these families were chosen: {some(run.chosen_families)}."
    return Verdict(word, sentence, "good" if run.ok else "bad")


def _scope(run: Run) -> str:
    if run.sources:
        return count(sum(run.sources.values()), "row")
    if run.like:
        return count(run.cases_run, "generated case")
    return count(run.cases_run, "case") + (f" in {len(run.cells)} cells" if len(run.cells) > 1 else "")


def _by_use(causes: Sequence[Cause], adjective: str) -> str:
    """`2 new causes with a plain write and read (the worst corrupts), and 1 only in other uses`."""
    plain = [cause for cause in causes if cause.is_plain]
    others, noun = len(causes) - len(plain), f"{adjective} cause".strip()
    if not plain:
        return f"{count(others, noun)}, only in other uses than a plain write and read"
    severity = worst(cause.lead.severity for cause in plain)
    text = (
        f"{count(len(plain), noun)} with a plain write and read ({'the worst' if len(plain) > 1 else 'it'} {severity})"
    )
    return text + (f", and {others:,} only in other uses" if others else "")


def _gate(run: Run) -> tuple[str, str]:
    causes, scope = group(run, run.findings), _scope(run)
    parts = []
    if new := [cause for cause in causes if cause.lead.status == "new"]:
        parts.append(f"{scope}: {_by_use(new, 'new' if run.baseline else '')}.")
    if run.gate:
        parts.append(f"{count(len(run.gate), 'result differs', 'results differ')} from what is recorded.")
    if parts:
        return "Failed", " ".join(parts)
    if run.differing_cases:
        return "Nothing new", f"{scope}, of which {run.differing_cases:,} differ in ways that are known or allowed."
    if causes:
        statuses = " or ".join(sorted({finding.status for finding in run.findings}, reverse=True))
        return "Nothing new", f"{scope}: {_by_use(causes, statuses)}."
    return "Passed", f"{scope} came back the same{apart_from(run)}."


def changes_by_fate(bump: Bump, ordinary: bool) -> dict[Fate, list[BumpChange]]:
    changes = [change for change in bump.changes if change.ordinary == ordinary]
    return {fate: own for fate in FATES if (own := [change for change in changes if change.fate == fate])}


def has_run(run: Run, ordinary: bool) -> bool:
    """Whether a plain write and read, or else any other use, was tried. Only then does no finding mean anything."""
    if run.bump and run.bump.uses is not None:
        return ("plain" if ordinary else "other") in run.bump.uses
    if not ordinary:
        return run.routes != ["default"]
    families = (result.family for result in run.results if result.cases)
    return "default" in (run.routes or ["default"]) and any(not it.startswith(HISTORY_FAMILY) for it in families)


def extent(change: BumpChange) -> str:
    """How many cases it is about: `23 cases better; still there in 4 cases`."""
    if change.better_cases is None or change.fate == "gone":
        return count(change.cases, "case") + (" better" if change.fate == "partly" else "")
    parts = [f"{count(change.better_cases, 'case')} better"] if change.better_cases else []
    if change.hidden_cases:
        why = f", where {_hidden_by(change.other_side, change.kind)}" if change.fate == "hidden" else ""
        parts.append(f"{count(change.hidden_cases, 'case')} hidden{why}")
    if change.remaining_cases:
        parts.append(f"still there in {count(change.remaining_cases, 'case')}")
    elif change.fate == "partly":
        parts.append("known to remain for other samples")
    return "; ".join(parts)


def _hidden_by(kind: CaseResult, hidden_kind: Kind) -> str:
    if kind == hidden_kind and kind in ("refused", "unreadable"):
        return f"{_HIDDEN_BY[kind]} another error"
    return _HIDDEN_BY.get(kind, "the rows are harmed before")


def _bump(run: Run, bump: Bump) -> tuple[str, str]:
    old, new = sides(run, bump)

    def counted(ordinary: bool) -> str:
        fates = Counter({fate: len(own) for fate, own in changes_by_fate(bump, ordinary).items()})
        return ", ".join(f"{number:,} {FATES[fate][1]}" for fate, number in fates.items())

    parts = []
    if bump.changes:
        severity = worst(change.severity for change in bump.worse if change.ordinary)
        plain = f"{counted(True)} (the worst {severity})" if severity else counted(True) or "no change"
        if counted(True) or has_run(run, ordinary=True):
            parts.append(f"Causes with a plain write and read: {plain}.")
        if counted(False):
            parts.append(f"Only in other uses: {counted(False)}.")
    if any(read.failed for read in crossing(run, bump.old, bump.new)):
        parts.append("Also, the new side cannot read all of the old side's data.")
    elif any(read.failed for read in crossing(run, bump.new, bump.old)):
        parts.append("Also, the old side cannot read all of the new side's data.")
    if parts and not bump.changes:
        parts.insert(0, "Each side reads its own data alike.")
    word = "Worse" if not run.ok else "No worse" if parts else "No change"
    if bump.same:
        parts.append(bump.same)
    return word, f"{old} -> {new}. {' '.join(parts) or 'Both sides do the same with every sample.'}"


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


def main_packages(cell: Cell) -> list[str]:
    return [name for name in cell.packages if name not in _BACKGROUND] or list(cell.packages)


def versions(cell: Cell) -> str:
    """`litdata 0.2.67, pyarrow 27.0.0`."""
    return ", ".join(f"{name} {cell.packages[name]}" for name in main_packages(cell))


def history(sweep: Sweep, fault: Fault) -> str:
    """`came in 0.2.70, fixed in 0.2.73, back in 0.2.76`."""
    events: list[str] = []
    # Whether the last release that ran showed it, and whether it is not yet known to be gone.
    had, is_open, skipped = None, False, False
    unseen: Unseen | None = None
    for release in sweep.releases:
        if release.verdict == "not run":
            skipped = True
            continue
        has, was_unseen, unseen = release.version in fault.findings, unseen, fault.unseen.get(release.version)
        # Behind a release that did not run, the change may have come earlier.
        when = f"{'by' if skipped else 'in'} {release.version}"
        if has and had is None:
            events.append(f"already in {release.version}")
        elif has and not had:
            events.append(f"seen again in {release.version}" if is_open else f"{'back' if events else 'came'} {when}")
        elif is_open and unseen:
            if unseen != was_unseen:
                events.append(_unseen(unseen, fault.kind, when))
        elif is_open and not has:
            when = f"by {release.version}" if was_unseen and was_unseen.hidden_by else when
            worse = fault.gave_way_to.get(release.version)
            events.append(f"gave way to a fault that {KINDS[worse].severity} {when}" if worse else f"fixed {when}")
        had, is_open, skipped = has, has or (is_open and unseen is not None), False
    if is_open and not (unseen and unseen.fixed_cases):
        events.append("not fixed")
    return ", ".join(events)


def absence(fault: Fault, release: Release) -> tuple[str, str]:
    """For a release that does not show the fault: a mark, and its meaning."""
    if release.verdict == "not run":
        return "?", "not run"
    if unseen := fault.unseen.get(release.version):
        return ("~", "fixed for some") if unseen.fixed_cases else ("?", "hidden")
    return ".", "absent"


def _unseen(unseen: Unseen, kind: Kind, when: str) -> str:
    if not unseen.hidden_by:
        return f"fixed {when} for these samples but known to remain for others"
    if not unseen.fixed_cases:
        return f"hidden {when} where {_hidden_by(unseen.hidden_by, kind)}"
    hidden = f"hidden for {unseen.hidden_cases:,} where {_hidden_by(unseen.hidden_by, kind)}"
    return f"fixed {when} for {count(unseen.fixed_cases, 'case')} and {hidden}"


def why_not_run(run: Run, cell: str) -> str:
    return some(entry.reason for entry in run.not_run if entry.cell == cell) or "no reason was recorded"


def old_and_new_data(run: Run, bump: Bump) -> list[tuple[str, str]]:
    """Whether each side reads the other's data: a word, and a sentence."""
    names = dict(zip((bump.old, bump.new), sides(run, bump), strict=True))
    said = []
    for writer, reader, alarm in ((bump.old, bump.new, "FAILS"), (bump.new, bump.old, "warning")):
        reads = [read for read in crossing(run, writer, reader) if read.cases]
        whose = f"what {names[writer]} wrote"
        if failing := [read.adapter for read in reads if read.failed]:
            causes = group(run, (one for one in run.findings if (one.writer, one.cell) == (writer, reader)))
            why = f": {some((cause.lead.title for cause in causes), 2, '; ')}" if causes else ""
            said.append((alarm, f"{names[reader]} cannot read {whose} through {some(failing)}{why}"))
        elif reads:
            said.append(("ok", f"{names[reader]} reads {whose}"))
        else:
            why = (
                "the default route was left out"
                if "default" not in (run.routes or ["default"])
                else "none of that data could be written and read back by its own side"
            )
            said.append(("not checked", f"whether {names[reader]} reads {whose}, since {why}"))
    return said


def other_side(change: BumpChange) -> str:
    """What the side that does better does with those samples."""
    return change.other_side if change.other_side in ("exact", "refused", "not run") else "wrong in another way"
