"""The run record: all that a run found. `run.json` is this, and every report is made from it alone."""

from dataclasses import dataclass, field
from typing import Literal

FORMAT = 1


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
class Way:
    """One way in which a finding's cases fail."""

    detail: str
    cases: int
    # One line, such as `row 1, ["x"]: None came back as 0`.
    example: str
    regression: str | None = None


@dataclass(frozen=True)
class Finding:
    """One kind of difference, for an adapter and family in a cell, with its smallest case.

    Cells that share the work share the `id`, and so the script. An id and a cell together are unique.
    """

    id: str
    kind: str
    adapter: str
    cell: str
    # Where the smallest case differs, as subscripts from the list of samples: `[1]["x"][0]`. May be empty.
    path: str
    # A family; "samples"; "from-CELL" for data that another cell wrote; "sequence" where earlier cases matter.
    family: str
    # "new" fails the run. "known" is in the baseline, or no worse than the old side of a bump or sweep.
    # "allowed" is of a kind that the user accepts.
    status: Literal["new", "known", "allowed"]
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
    ways: list[Way] = field(default_factory=list)
    # A key of `Run.regressions`.
    regression: str | None = None
    # The first rows of the user's own data that are affected, from 0.
    user_rows: list[int] = field(default_factory=list)
    # The cell that wrote the data, where that is another one.
    writer: str | None = None


@dataclass(frozen=True)
class Coercion:
    """A difference that the adapter declares. It fails nothing."""

    cell: str
    adapter: str
    family: str
    kind: str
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


@dataclass(frozen=True)
class GateFailure:
    """A way in which a run departs from what is recorded: the baseline, the catalogue or the published table."""

    change: Literal["new", "changed", "fixed", "unmatched", "catalogue", "stale"]
    message: str
    cell: str = ""
    adapter: str = ""
    family: str = ""
    kind: str = ""


@dataclass(frozen=True)
class CrossRead:
    """Data written in one cell and read in another. Only cases that the writer's cell reads correctly count."""

    adapter: str
    writer: str
    reader: str
    cases: int
    failed: int
    # The worst kind among the failures.
    kind: str | None = None


@dataclass(frozen=True)
class Regression:
    title: str
    # Such as "litdata<0.2.74".
    affected: str
    cause: str
    remedy: str
    link: str | None = None


@dataclass(frozen=True)
class Change:
    """A fault that one side of a bump has on cases where the other side does better."""

    title: str
    adapter: str
    kind: str
    cases: int
    families: list[str]
    # What the other side does with those cases: "exact", or its worst kind.
    other_side: str
    # One line on the smallest case, and that case.
    example: str
    wrote: list[Row]
    # A finding in the faulty side's cell that holds these cases.
    finding: str
    regression: str | None = None


@dataclass(frozen=True)
class Bump:
    # Two cell names.
    old: str
    new: str
    # Each worst first.
    worse: list[Change]
    fixed: list[Change]


@dataclass(frozen=True)
class Release:
    version: str
    cell: str
    # Against the first release of the sweep.
    verdict: Literal["first", "no worse", "worse", "not run"]


@dataclass(frozen=True)
class Fault:
    """One line of a sweep's timeline."""

    title: str
    adapter: str
    kind: str
    # The releases that have it, each with a finding that shows it.
    findings: dict[str, str]
    regression: str | None = None
    # The releases that no longer have it because some of its cases fail in a worse way, each with that kind.
    gave_way_to: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sweep:
    package: str
    releases: list[Release]
    faults: list[Fault]
    # The widest requirement, from the first release, that is no worse than it. None if that release did not run.
    requirement: str | None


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
    regressions: dict[str, Regression] = field(default_factory=dict)
    # The standalone script of each finding and discovery, by id.
    scripts: dict[str, str] = field(default_factory=dict)
    # Things that the reader should know, which fail nothing.
    notes: list[str] = field(default_factory=list)
    # Why the run could not do its job. Never a library's fault.
    errors: list[str] = field(default_factory=list)

    @property
    def cases_run(self) -> int:
        """Work that cells share counts once."""
        return sum(result.cases for result in self.results if result.shared_with is None)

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
