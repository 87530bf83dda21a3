"""The run record: all that a run found. `run.json` is this, and every report is made from it alone."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from .audit_record import Audit
from .kinds import Kind, Severity
from .seal_record import SealFacts

FORMAT = 1

Fate = Literal["new", "spread", "moved", "instead", "hidden", "partly", "gone"]
# What one side of a bump does with some cases: its worst kind, if it has one.
CaseResult = Kind | Literal["exact", "not run"]
Status = Literal["new", "known", "allowed"]
# A plain write and read, and any other route.
Use = Literal["plain", "other"]
# Why something was not run. "not taken": by its design, the adapter does not take such samples or routes.
Obstacle = Literal["not taken", "not installed", "other"]


@dataclass(frozen=True)
class Cell:
    name: str
    # The version of each package that the worker really imported.
    packages: dict[str, str]
    python: str = ""
    # What builds this environment again. Empty for an environment that the user supplied.
    requirements: list[str] = field(default_factory=list)
    as_of: str | None = None
    # The user's own interpreter, where no environment was built.
    interpreter: str | None = None
    # The regressions that the catalogue records for these versions, whether or not this run's samples show them.
    known_faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    """That a family ran on an adapter in a cell. With no finding and no coercion, it was exact."""

    cell: str
    adapter: str
    # The package that the adapter tests, or "" for a user's adapter.
    library: str
    # A family of the corpus, or "samples" for the user's own.
    family: str
    cases: int
    seconds: float = 0.0
    # The cell that ran these cases, where this one differs from it only in packages that the adapter does not use.
    shared_with: str | None = None


@dataclass(frozen=True)
class Row:
    """A sample as Python source, shortened. For the user's samples, `number` is the row in their data, from 0."""

    number: int
    text: str


@dataclass(frozen=True)
class FailureMode:
    """One way in which a finding's cases fail."""

    detail: str
    cases: int
    # One line, such as `row 1, ["x"]: None came back as 0`.
    example: str
    regression: str | None = None


@dataclass(frozen=True)
class DamagedRow:
    """One row of a verified dataset, and what is wrong with it."""

    # From 0 in the source, or in the dataset for a row that the source lacks.
    number: int
    # Such as `["codes"]: [7, 8] came back as [7]`.
    text: str
    # Its value of `--key`, as Python source.
    key: str = ""
    # The file that holds it. For a missing row, that is a file of the source.
    file: str = ""


@dataclass(frozen=True)
class Finding:
    """The evidence of one cause, of one kind and severity, for an adapter and family in a cell.

    Cells that share the work share the `id`, and so the script. An id and a cell together are unique.
    """

    id: str
    kind: Kind
    adapter: str
    cell: str
    # Where the smallest case differs, as subscripts from the list of samples: `[1]["x"][0]`. May be empty.
    path: str
    # A family; "samples"; "from-CELL" for data that another cell wrote; "sequence" where earlier cases matter.
    family: str
    # "new" fails the run. "known" is in the baseline, or no worse than the old side of a bump or sweep.
    # "allowed" is of a kind, severity or regression that the user accepts.
    status: Status
    cases: int
    # The way in which the smallest case fails, free of values: "None -> int", "list item", "SIGSEGV", "ValueError".
    detail: str
    # One line on the smallest case: `row 1, ["x"][1] is missing`.
    message: str
    # The smallest case, and what came back. Of more than four rows, only those that matter. `read` is empty when
    # there was nothing to compare.
    wrote: list[Row] = field(default_factory=list)
    read: list[Row] = field(default_factory=list)
    rows_written: int = 0
    rows_read: int | None = None
    # The two sides at `path`. Either is empty where that side has nothing.
    expected: str = ""
    actual: str = ""
    # The writer settings of the smallest case, as keyword arguments: `chunk_size=1`.
    settings: str = ""
    # The routes and orders that show it in any case. The smallest case's route is first.
    routes: list[str] = field(default_factory=list)
    orders: list[str] = field(default_factory=list)
    # Such as "only when the shortest sample is first". Empty when order does not matter.
    condition: str = ""
    # The library's in-memory twin has the same difference, so it arises before the disk.
    in_memory: bool = False
    # The commonest ways, the smallest case's first.
    ways: list[FailureMode] = field(default_factory=list)
    # A key of `Run.regressions`.
    regression: str | None = None
    # The first rows of the user's own data that are affected, from 0.
    user_rows: list[int] = field(default_factory=list)
    # The cell that wrote the data, where that is another one.
    writer: str | None = None
    # Its cause in a sentence: the regression's title, where it has one.
    title: str = ""
    severity: Severity = "corrupts"
    # What befell the value, such as "cut short". Empty where no words fit.
    manner: str = ""
    # It shows on the default route. Otherwise `when` says what a person must do to meet it.
    ordinary: bool = True
    when: str = ""
    # What was seen to mend this case. Empty where no known remedy does, and None where none was tried.
    remedy: str | None = None
    # `wrote` and `read` were shrunk, and so are not the user's own rows.
    reduced: bool = False
    # For the user's samples: where they are from, the field as `a.b`, and how many rows are harmed in the order given.
    # That is 0 where only another order harms any, and None where a failure or a limit left them uncounted.
    source: str = ""
    field: str = ""
    rows_affected: int | None = None
    # One of their rows, as it really is: `row 57, ["codes"]: [1, 2, 3] came back as [1, 2]`.
    real_example: str = ""
    # For rows generated by `--like`: each variation of `field` that brings it about, such as "None in a later row".
    variations: list[str] = dataclasses.field(default_factory=list)
    # For an image that changed: what was written and what was read, as small PNG files in base64.
    pictures: list[str] = dataclasses.field(default_factory=list)
    # Where the user's own first row does not bring it about: a row that does, if it comes first.
    first_row: int | None = None
    # For `verify`: the first rows that it harms.
    damaged_rows: list[DamagedRow] = dataclasses.field(default_factory=list)


@dataclass(frozen=True)
class Coercion:
    """A difference that the adapter declares. It fails nothing."""

    cell: str
    adapter: str
    family: str
    kind: Kind
    detail: str
    source: str
    cases: int


@dataclass(frozen=True)
class NotRun:
    reason: str
    cell: str
    # Empty when the whole cell was not run. `families` and `routes` are empty when the whole adapter was not.
    adapter: str = ""
    families: list[str] = field(default_factory=list)
    routes: list[str] = field(default_factory=list)
    # Of an adapter or its families. It is "other" for routes.
    obstacle: Obstacle = "other"


@dataclass(frozen=True)
class GateFailure:
    """A way in which a run departs from what is recorded: the baseline, the catalogue or the published table."""

    # "hidden": no longer seen, where another failure keeps the same samples from showing it.
    change: Literal["new", "changed", "fixed", "hidden", "unmatched", "catalogue", "stale"]
    message: str
    cell: str = ""
    adapter: str = ""
    family: str = ""
    kind: Kind | Literal[""] = ""


@dataclass(frozen=True)
class CrossRead:
    """Data written in one cell and read in another. Only cases that the writer's cell reads correctly count."""

    adapter: str
    writer: str
    reader: str
    cases: int
    failed: int
    # The worst kind among the failures.
    kind: Kind | None = None


@dataclass(frozen=True)
class KnownFault:
    title: str
    # Such as "litdata<0.2.74".
    affected: str
    cause: str
    # All of its remedies. A finding has those that mend its own case.
    remedy: str
    link: str | None = None
    library: str = ""
    # Of its smallest case. `when` is empty where the default route shows that.
    severity: Severity | Literal[""] = ""
    when: str = ""
    # The samples for which it is still there in later versions than `affected`.
    remains: str = ""
    # `affected` in fewer words, for a table.
    affected_briefly: str = ""


@dataclass(frozen=True)
class Harmed:
    """The rows of a user's samples in which one field differs in one kind, on the default route, as given."""

    cell: str
    adapter: str
    source: str
    field: str
    kind: Kind
    # Numbers from 0, and ranges that include their end: "3,7-9".
    rows: str


@dataclass(frozen=True)
class BumpChange:
    """A cause that one side of a bump has on cases where the other side does not."""

    title: str
    adapter: str
    kind: Kind
    cases: int
    families: list[str]
    # What the other side does with those cases: "exact", its worst kind, or "not run".
    other_side: CaseResult
    # One line on the smallest case, and that case.
    example: str
    wrote: list[Row]
    # A finding in the faulty side's cell that holds these cases.
    finding: str
    regression: str | None = None
    severity: Severity = "corrupts"
    ordinary: bool = True
    when: str = ""
    # "spread": both sides have it, and the new one in more cases. "moved": that, while other cases are fixed.
    # "partly": some cases are fixed, and it is still there for others.
    # "instead": only the new side has it, on cases that were no better before.
    # "hidden": the new side does not get as far, with some of its cases, as to show whether it is still there.
    fate: Fate = "new"
    # All that show the change. `adapter` is that of the finding.
    adapters: list[str] = field(default_factory=list)
    # For a cause of the old side: the cases that the new side does better on, that it cannot show it on, and that
    # still have it there. None in a record from before these were counted.
    better_cases: int | None = None
    hidden_cases: int = 0
    remaining_cases: int = 0


@dataclass(frozen=True)
class Bump:
    # Two cell names.
    old: str
    new: str
    # Each worst first. A cause is in one of these lists at most, and only `worse` fails the run.
    worse: list[BumpChange]
    fixed: list[BumpChange]
    instead: list[BumpChange] = field(default_factory=list)
    hidden: list[BumpChange] = field(default_factory=list)
    # Those that some case took on both sides. None in a record from before they were noted.
    uses: list[Use] | None = None
    # Why nothing could differ, where both sides are one environment.
    same: str = ""

    @property
    def changes(self) -> list[BumpChange]:
        return [*self.worse, *self.instead, *self.hidden, *self.fixed]

    def cell_of(self, change: BumpChange) -> str:
        """The side that has its finding."""
        return self.new if change in self.worse or change in self.instead else self.old


@dataclass(frozen=True)
class Release:
    version: str
    cell: str
    # Against the first release of the sweep.
    verdict: Literal["first", "no worse", "worse", "not run"]


@dataclass(frozen=True)
class Unseen:
    """Why a release that does not show a fault cannot be said to have fixed it."""

    # How many of the cases that last had it are now free of it, and how many do not get far enough to tell.
    fixed_cases: int
    hidden_cases: int = 0
    # The worst kind that stops those, or "not run".
    hidden_by: CaseResult | Literal[""] = ""
    # The catalogue records that the release has it, for these samples or for others.
    is_known: bool = False


@dataclass(frozen=True)
class Fault:
    """One line of a sweep's timeline."""

    title: str
    adapter: str
    kind: Kind
    # The releases that have it, each with a finding that shows it.
    findings: dict[str, str]
    regression: str | None = None
    # The releases that no longer have it because some of its cases fail in a worse way, each with that kind.
    gave_way_to: dict[str, Kind] = field(default_factory=dict)
    severity: Severity = "corrupts"
    ordinary: bool = True
    when: str = ""
    # By release.
    unseen: dict[str, Unseen] = field(default_factory=dict)


@dataclass(frozen=True)
class Sweep:
    package: str
    releases: list[Release]
    faults: list[Fault]
    # The widest requirement, from the first release, that is no worse than it. None if that release did not run.
    requirement: str | None


@dataclass(frozen=True)
class VerifiedSide:
    """A dataset, or the source that it is held against."""

    # As the user gave it.
    name: str
    format: str
    # None where the run ended before they were counted.
    rows: int | None
    # The type of its first values of `--key`, such as "int". Empty for CSV, whose cells have none.
    key_type: str = ""


@dataclass(frozen=True)
class Risk:
    """A known fault that a dataset's layout is open to."""

    # A key of `Run.regressions`.
    regression: str
    fields: list[str]


@dataclass(frozen=True)
class TokenCache:
    """The tokens of a dataset that is a token cache."""

    tokens: int
    # None where that depends on a block size, and none was given.
    never_served: int | None = None
    block_size: int | None = None


@dataclass(frozen=True)
class Vocabulary:
    """What the dataset's token ids were held against."""

    size: int
    # Those that hold the ids. Empty where the rows themselves are the ids.
    fields: list[str] = field(default_factory=list)
    # The rows with an id that is not from 0 to `size` - 1.
    rows_outside: int = 0


@dataclass(frozen=True)
class Verification:
    """What `verify` counted. Each number is of rows."""

    dataset: VerifiedSide
    source: VerifiedSide | None = None
    # "position", "key" or "unordered". Empty without a source.
    pairing: str = ""
    key: str | None = None
    # Pairs that were compared or, without a source, rows that were read; and those of them that differ.
    compared: int = 0
    changed: int = 0
    # In the source only. In the dataset only: like no source row, or there more often than in the source.
    missing: int = 0
    extra: int = 0
    duplicated: int = 0
    unreadable: int = 0
    # By position: in another place among the paired rows.
    moved: int = 0
    fields: dict[str, int] = field(default_factory=dict)
    risks: list[Risk] = field(default_factory=list)
    # Of `changed`, those that differ in more than form. None in a record from before they were counted.
    damaged: int | None = None
    token_cache: TokenCache | None = None
    vocabulary: Vocabulary | None = None
    # The fields that were not compared, and how far the floats of others might move. "" stands for every field.
    ignored: list[str] = field(default_factory=list)
    tolerances: dict[str, float] = field(default_factory=dict)
    # The seal that was the source or, for the command `seal`, that was written.
    seal: SealFacts | None = None
    # The rows were read through a job's cache, and compared with the dataset's own.
    is_cache_only: bool = False


@dataclass
class Run:
    command: str
    # The command line that repeats the run, without the program's name.
    arguments: list[str] = field(default_factory=list)
    tool_version: str = ""
    platform: str = ""
    # An ISO 8601 time in UTC.
    started: str = ""
    seconds: float = 0.0
    # Of the fresh examples. None when none were drawn.
    seed: int | None = None
    # False after an interruption or an early stop.
    complete: bool = True
    cells: list[Cell] = field(default_factory=list)
    # It ran only a part of the corpus.
    quick: bool = False
    # The cells and adapters that make up the whole matrix, so that a merge can tell which records are missing.
    matrix_cells: list[str] = field(default_factory=list)
    matrix_adapters: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # What fresh examples found beside a baseline. It fails nothing, so that the gate cannot flicker.
    discoveries: list[Finding] = field(default_factory=list)
    fresh_cases: int = 0
    # The cases of `explore` that had a difference. It records a finding only for what is new.
    differing_cases: int = 0
    declared: list[Coercion] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)
    # Types in the user's samples whose values could not be compared.
    not_compared: list[str] = field(default_factory=list)
    # A sentence for each thing that the run was to check, and could not. With any, it does not pass.
    unchecked: list[str] = field(default_factory=list)
    # The baseline's file name, where there is one, and the command that accepts this run's results into it.
    baseline: str | None = None
    update_command: str | None = None
    gate: list[GateFailure] = field(default_factory=list)
    # How many times an entry of the catalogue was checked in a cell.
    regressions_checked: int = 0
    cross: list[CrossRead] = field(default_factory=list)
    bump: Bump | None = None
    sweep: Sweep | None = None
    regressions: dict[str, KnownFault] = field(default_factory=dict)
    # How many rows each source of the user's samples has, and which of them differ.
    sources: dict[str, int] = field(default_factory=dict)
    harmed: list[Harmed] = field(default_factory=list)
    # The routes that the user chose. Empty for all.
    routes: list[str] = field(default_factory=list)
    # What each family that ran holds and, by adapter, what a person does to take each route.
    families: dict[str, str] = field(default_factory=dict)
    route_phrases: dict[str, dict[str, str]] = field(default_factory=dict)
    # The standalone script of each finding and discovery, by id.
    scripts: dict[str, str] = field(default_factory=dict)
    # Things that the reader should know, which fail nothing.
    notes: list[str] = field(default_factory=list)
    # Why the run could not do its job. Never a library's fault.
    errors: list[str] = field(default_factory=list)
    # For each source that was too large to run whole: its rows, of which `sources` counts those that were picked.
    picked_from: dict[str, int] = field(default_factory=dict)
    verification: Verification | None = None
    # The families that the user chose. Empty for all.
    chosen_families: list[str] = field(default_factory=list)
    # For each adapter of the user's: the installed packages that it calls. Their versions are in `cells`.
    calls: dict[str, list[str]] = field(default_factory=dict)
    # The sources in whose shape rows were generated. The family "samples" then holds those, and not the user's own.
    like: list[str] = field(default_factory=list)
    # The adapters that ran, and that a sentence of `unchecked` is about.
    unchecked_adapters: list[str] = field(default_factory=list)
    # The name in the report folder of the envelope, which a remedy says to copy. Empty where it was not written.
    envelope_file: str = ""
    audit: Audit | None = None

    @property
    def cases_run(self) -> int:
        """Work that cells share counts once."""
        return sum(result.cases for result in self.results if result.shared_with is None)

    def add_unchecked(self, adapter: str, sentences: Sequence[str]) -> None:
        self.unchecked += sentences
        if sentences and adapter not in self.unchecked_adapters:
            self.unchecked_adapters.append(adapter)

    def has_checked(self, adapter: str) -> bool:
        """Whether the adapter's having no finding would mean anything."""
        return self.complete and adapter not in self.unchecked_adapters

    @property
    def exit_status(self) -> int:
        """0: nothing unexpected. 1: unexpected findings. 2: could not run, or could not check."""
        if self.errors or not any(result.cases for result in self.results):
            return 2
        if self.gate or any(finding.status == "new" for finding in self.findings):
            return 1
        return 0 if self.complete and not self.unchecked else 2

    @property
    def ok(self) -> bool:
        return self.exit_status == 0
