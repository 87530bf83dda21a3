"""The values that every layer speaks in. Host and cell share them, so this module must run on Python 3.9."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Final, NamedTuple, TypedDict

from dsroundtrip.core.history import Step, parts_of
from dsroundtrip.core.kinds import Aspect, Kind, Milder
from dsroundtrip.core.values.structure import holds
from dsroundtrip.core.values.tagged import Node

DEFAULT_ROUTE = "default"
# The default write, read by `len` and `dataset[i]`, and read by a process that has written nothing.
INDEXING = "indexing"
NEW_PROCESS = "new-process"
# These use the default write and read as a generator or a training loop would.
USES = ("pickle", "edit-row", "edit-array", "reuse")
# The routes that every adapter has. Each builds on the default one.
PROBES = ("memory", INDEXING, NEW_PROCESS, *USES)
# The family of a user's own samples.
USER_FAMILY = "samples"
# The family of what fails only after earlier cases, and the start of those whose data another cell wrote.
SEQUENCE_FAMILY = "sequence"
CROSS_PREFIX = "from-"
# The start of the name of each family of histories, and of each route that they take.
HISTORY_PREFIX = "history-"
# The start of the name of each family of images.
IMAGE_PREFIX = "image-"
AS_GIVEN = "as given"
# How much of the corpus a route runs on. A case of reach 1 runs on "all" and "some" routes.
REACH = {"all": 0, "some": 1, "few": 2}
# The reach of a case that is too large for any route but the default.
DEFAULT_ONLY = -1
DEFAULT_DEADLINE = 10.0
# Each release that adds checks has a new edition. A baseline names its own, and newer checks cannot fail it.
EDITION = 5
HISTORY_EDITION = 3
# These kinds leave no rows to compare, and so hide what else the case would have shown.
STOPS: tuple[Kind, ...] = ("refused", "unreadable", "crash", "hang")
# The formats that a route may say it goes through, and the setting by which its write takes a user's own such files.
FILE_FORMATS = ("JSON Lines", "CSV", "Parquet")
SOURCE_FILES: Final = "source_files"
_MOST_KEPT_TEXT = 16 << 20


def digest(value: Any, length: int) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:length]


class WriteSettings(TypedDict, total=False):
    """The keyword arguments that an adapter's `write` gets, where it names them."""

    chunk_size: int
    # Each field's Arrow type, as `core.values.schemas` spells it.
    schema: dict[str, Any]
    # Each field's dtype and shape, as a list of the two.
    arrays: dict[str, list[Any]]
    # Only in `Case.write_settings`.
    source_files: list[str]


class OwnFiles(NamedTuple):
    """The files that a user's samples were read from."""

    format: str
    # Empty where the files cannot stand for the samples, such as when those were picked from them.
    paths: Sequence[str]
    samples: Sequence[Node]


class AsJson:
    """Samples as JSON text, made once for all the cases, routes and adapters that take them."""

    def __init__(self, samples: Sequence[Node]) -> None:
        self.samples = samples
        self._kept: str | None = None

    @property
    def text(self) -> str:
        text = self._kept or json.dumps(self.samples)
        self._kept = text if len(text) <= _MOST_KEPT_TEXT else None
        return text

    @cached_property
    def size(self) -> int:
        text = self.text
        return len(text) + 5000 * text.count('["repeat",')


@dataclass(frozen=True, eq=False)
class Case:
    """Samples in one order, with the writer's settings and the routes that they take."""

    family: str
    samples: Sequence[Node]
    settings: WriteSettings = field(default_factory=WriteSettings)
    order: str = AS_GIVEN
    # `engine.checking.selection` chooses the routes by `reach`. A cell runs these and no others.
    routes: Sequence[str] = (DEFAULT_ROUTE,)
    reach: int = 0
    # The edition since which it takes a route, where that is not the first.
    editions: Mapping[str, int] = field(default_factory=dict)
    # The number of each sample in the user's own data.
    origins: Sequence[int] | None = None
    # The steps of a history, and the adapter's variant that takes them. `samples` are what its rows are like.
    history: Sequence[Step] = ()
    variant: str = ""
    # The edition since which it runs at all.
    edition: int = 1
    files: OwnFiles | None = None
    # A field only so that `replace` hands it on.
    as_json: AsJson = field(default=AsJson(()), repr=False)

    def __post_init__(self) -> None:
        if self.as_json.samples is not self.samples:
            object.__setattr__(self, "as_json", AsJson(self.samples))
        if not self.routes:
            raise ValueError("a case that takes no route would pass unchecked")

    @property
    def declares_types(self) -> bool:
        return "schema" in self.settings or "arrays" in self.settings

    def edition_of(self, route: str) -> int:
        return max(self.edition, self.editions.get(route, 1))

    @property
    def own_files(self) -> OwnFiles | None:
        """None once its samples have been reordered, shrunk or changed, since the files then hold other rows."""
        return self.files if self.files and self.files.samples is self.samples else None

    @property
    def write_settings(self) -> WriteSettings:
        files = self.own_files
        return {**self.settings, SOURCE_FILES: list(files.paths)} if files and files.paths else self.settings

    @cached_property
    def size(self) -> int:
        """How much a reader has to take in, so that the smallest case is the easiest to read."""
        if self.history:
            merged = [part for step in self.history if step["do"] == "merge" for part in step["parts"]]
            numbers = (value for part in (*self.history, *merged) for value in part.values() if isinstance(value, int))
            return len(json.dumps(self.history)) + sum(numbers)
        return self.as_json.size + 20 * len(self.settings)

    @property
    def row_count(self) -> int:
        """How many rows it writes."""
        return sum(part["rows"] for part in parts_of(self.history)) if self.history else len(self.samples)

    def with_only_settings(self, names: Collection[str]) -> Case:
        settings = self.settings.copy()  # Their order shows in scripts.
        if "chunk_size" not in names:
            settings.pop("chunk_size", None)
        if "schema" not in names:
            settings.pop("schema", None)
        if "arrays" not in names:
            settings.pop("arrays", None)
        return replace(self, settings=settings)

    def rows(self, numbers: Sequence[int]) -> Case:
        origins = self.origins and [self.origins[number] for number in numbers]
        return replace(self, samples=[self.samples[number] for number in numbers], origins=origins)


@dataclass(frozen=True, eq=False)
class Example:
    """A list of samples. Its cases are that list in each order, and across chunk boundaries."""

    family: str
    # From the content, so that a baseline still means the same examples when the corpus grows.
    id: str
    cases: Sequence[Case]
    # Its place in its family, whose most varied examples come first.
    position: int = 0
    needs_torch: bool = False
    # Where the user's samples are from.
    source: str = ""
    # For samples that were drawn in the shape of a user's: whether other samples still have that shape.
    has_shape: Callable[[Sequence[Node]], bool] | None = None

    @cached_property
    def has_images(self) -> bool:
        return bool(self.cases) and holds(self.cases[0].samples, "built")

    @property
    def edition(self) -> int:
        return min((case.edition for case in self.cases), default=1)

    @property
    def is_history(self) -> bool:
        return bool(self.cases and self.cases[0].history)

    @property
    def is_users(self) -> bool:
        """Its cases are a user's rows as they are, and neither variations on them nor another cell's files."""
        return bool(self.source) and self.family == USER_FAMILY


class Signature(NamedTuple):
    """The one identity of a fault."""

    kind: Kind
    # A path without its row and its indices, such as `["x"]["a"]`. Empty for a whole row or case.
    field: str
    # What went wrong there, free of values: "None -> int", "list item", "SIGSEGV".
    detail: str


@dataclass(frozen=True, eq=False)
class Difference:
    """All the places of one case where one signature shows, on the routes that agree about them."""

    kind: Kind
    detail: str
    aspect: Aspect
    routes: Sequence[str]
    # For a failure of the whole case, which has no places.
    message: str = ""
    field: str = ""
    # The first places, each as its row and the subscripts within it. `steps` is the first one, as tagged values.
    places: Sequence[tuple[int, str]] = ()
    steps: Sequence[Node] = ()
    # The two sides at the first place, what befell the value, and the row in which it came back.
    expected: str = ""
    actual: str = ""
    manner: str = ""
    read_row: int | None = None
    # The two lists, where one of them lacks an item there.
    around: Sequence[str] = ()
    # "rounds" or "converts", where its values show it to be milder than its kind.
    severity: Milder = ""
    # For an image: both sides, as small PNG files in base64.
    pictures: Sequence[str] = ()
    # Every wrong row, by the plain name of its field.
    harmed: Mapping[str, Sequence[int]] = dataclasses.field(default_factory=dict)
    # For each wrong row: its number, and a checksum of its wrong places and of what was read there.
    by_row: Sequence[Sequence[int]] = ()
    # Where its places fared in several manners, a difference for each. Causes are sought for these.
    parts: Sequence[Difference] = ()
    # Some of the rows that were read, by number, and how many there were.
    shown: Sequence[tuple[int, str]] = ()
    read_count: int | None = None
    # How many rows and values are wrong, and the sum of the values' distances from the right ones.
    rows: int = 0
    count: int = 0
    distance: float = 0
    # Checksums of the places and of what was read there. None once a repeat has shown that it varies.
    where: int | None = 0
    read: int | None = 0
    # Of the places in all fields, for format 1 baselines.
    checksum: int = 0
    # The library's in-memory twin has the same difference.
    in_memory: bool = False
    # The entry of the catalogue that explains it, which `engine.findings.attribution` finds.
    regression: str | None = None
    # For a user's adapter: the built-in adapter and route that show the same, which earned it that name.
    twin: tuple[str, str] | None = None
    # In a history: the number of the step that showed it, where that is known.
    step: int | None = None
    # Before edition 5 these rows were paired in another way. `Outcome.former` has the differences of that pairing.
    is_paired_anew: bool = False

    @classmethod
    def of_message(cls, message: dict[str, Any]) -> Difference:
        return cls(**{**message, "parts": [cls(**part) for part in message["parts"]]})

    def as_message(self) -> dict[str, Any]:
        return {**vars(self), "parts": [vars(part) for part in self.parts]}

    def split(self) -> list[Difference]:
        """A difference for each cause that it may have."""
        return [replace(part, routes=self.routes, in_memory=self.in_memory) for part in self.parts] or [self]

    def on(self, routes: Sequence[str]) -> Difference:
        return replace(self, routes=routes)

    @property
    def first_row(self) -> int | None:
        """The row of the first place. None for a failure of the whole case."""
        row = self.steps[0] if self.steps else None
        return row if isinstance(row, int) else None

    @property
    def first_path(self) -> Sequence[Node]:
        """The keys and indices that lead to the first place, within its row."""
        return self.steps[1:]

    @property
    def signature(self) -> Signature:
        return Signature(self.kind, self.field, self.detail)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of a case."""

    case: Case
    differences: Sequence[Difference]
    # Those of the case's routes that ran. A read does not after its write has failed, nor a probe on harmed rows.
    routes: Sequence[str]
    # The differences that the adapter declares, each as kind, detail and the source that documents it.
    declared: Sequence[tuple[Kind, str, str]] = ()
    # The types whose values could not be compared.
    not_compared: Sequence[str] = ()
    # The hooks that raised, each with its error, and the routes that promise a subset and gave no row.
    broken_hooks: Sequence[tuple[str, str]] = ()
    empty_routes: Sequence[str] = ()
    # The kinds that this platform cannot see.
    blind_to: Sequence[Kind] = ()
    # The cases that the same process ran before it.
    earlier: Sequence[Case] = ()
    # Of a history: why some of its steps were not taken, and the rows of its first shuffled epoch on rank 0.
    skipped: Sequence[str] = ()
    shuffled: Sequence[int] = ()
    # The routes that could not run on these samples, each with the decoder that is not installed.
    lacking: Sequence[tuple[str, str]] = ()
    # What a baseline from before edition 5 holds in place of the differences that are paired anew.
    former: Sequence[Difference] = ()

    def as_formerly_paired(self) -> Outcome:
        kept = [one for one in self.differences if not one.is_paired_anew]
        return replace(self, differences=[*kept, *self.former], former=())

    def has(self, *kinds: Kind, route: str | None = None) -> bool:
        return any(one.kind in kinds and (route is None or route in one.routes) for one in self.differences)

    @property
    def came_back(self) -> bool:
        """Whether the default route gave rows to compare or, where the user has left that out, the first one."""
        if self.case.history:
            return any(route in self.case.routes and route not in self.empty_routes for route in self.routes)
        route = DEFAULT_ROUTE if DEFAULT_ROUTE in self.case.routes else self.case.routes[0]
        return not self.has(*STOPS, route=route) and all(route != name for name, _ in self.lacking)


def beyond(differences: Iterable[Difference], others: Iterable[Difference]) -> list[Difference]:
    """What a second way of reading adds to what the default route has shown already."""
    rows = {one.signature: one.rows for one in others if DEFAULT_ROUTE in one.routes}
    return [one for one in differences if one.rows > rows.get(one.signature, -1)]


class Hit(NamedTuple):
    """One difference in one case."""

    example: Example
    outcome: Outcome
    difference: Difference

    @property
    def case(self) -> Case:
        return self.outcome.case

    @property
    def kind(self) -> Kind:
        return self.difference.kind

    @property
    def route(self) -> str:
        return self.difference.routes[0]

    @property
    def is_ordinary(self) -> bool:
        return DEFAULT_ROUTE in self.difference.routes


def hits_of(example: Example, outcomes: Iterable[Outcome]) -> list[Hit]:
    return [Hit(example, outcome, difference) for outcome in outcomes for difference in outcome.differences]


def split(hits: Iterable[Hit]) -> list[Hit]:
    return [hit._replace(difference=part) for hit in hits for part in hit.difference.split()]


def smallest(hits: Iterable[Hit]) -> Hit:
    return min(hits, key=lambda hit: (hit.case.size, not hit.is_ordinary))


@dataclass(frozen=True)
class Witness:
    """The hit that stands for a finding."""

    hit: Hit
    # Cases that must run first, in the same process.
    earlier: Sequence[Case] = ()
    # False when it was seen once, and no rerun showed it.
    repeatable: bool = True
    # As in the record's finding.
    remedy: str | None = None


@dataclass(frozen=True)
class RemedySteps:
    """A remedy as a cell applies it. Each step is "MODULE.NAME" under `dsroundtrip.adapters`."""

    # Makes other samples, which are then what must come back.
    samples: str | None = None
    # In place of those of `route`.
    write: str | None = None
    read: str | None = None
    # Applied to what was read.
    rows: str | None = None
    route: str = DEFAULT_ROUTE
    # For a history: each function that is replaced, with the step that takes its place.
    functions: Sequence[tuple[str, str]] = ()
