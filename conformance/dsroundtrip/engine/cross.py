"""Data written in one cell and read in another."""

import functools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dsroundtrip.cases.model import Case, Example
from dsroundtrip.cell.adapter import DEFAULT_ROUTE, USER_FAMILY
from dsroundtrip.engine.expectation import Expectation, hits_of
from dsroundtrip.engine.findings import draft, grouped
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Job
from dsroundtrip.engine.targets import Target
from dsroundtrip.engine.witness import Witness, smallest
from dsroundtrip.pool.lane import Lane, Observation
from dsroundtrip.scripts.body import Foreign
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.record import CrossRead

PREFIX = "from-"
# One example of each covers the layouts that the formats have.
_FAMILIES = (
    *("uniform-scalars", "uniform-containers", "uniform-tensor", "bare-rows", "ragged-lists", "ragged-dicts"),
    *("none-nested", "arrays-dtypes", "tensors-dtypes", "edge-text", "edge-times", "typed-embeddings", "typed-arrays"),
    USER_FAMILY,
)
# A reader's own habits, such as np.int64 for int, show in its own round trips. Here only the content is judged.
_SERIOUS = {kind for kind, about in KINDS.items() if about.tier >= KINDS["unreadable"].tier}


@dataclass
class Written:
    """The cases that a target wrote and then read back correctly itself, each with its folder."""

    target: Target
    stores: list[tuple[Example, Case, Path]] = field(default_factory=list)


class Crossing:
    def __init__(self, recorder: Recorder, writers: Sequence[Target], readers: Sequence[Target], folder: Path) -> None:
        self._recorder = recorder
        self._folder = folder
        self._readers = [target for target in readers if target.adapter.crosses]
        self.written = [Written(target) for target in writers if self._readers_of(target)]
        # Hears of what each reader made of each example, under the family of its writer's cell.
        self.listener: Callable[[Target, Example, list[Observation]], None] = lambda target, example, seen: None

    def _readers_of(self, writer: Target) -> list[Target]:
        return [reader for reader in self._readers if reader.adapter is writer.adapter and reader.stamp != writer.stamp]

    def write_jobs(self, examples: Sequence[Example]) -> list[Job]:
        chosen = [example for example in examples if example.rank == 0 and example.family in _FAMILIES]
        return [Job(written.target, functools.partial(self._write, written, chosen)) for written in self.written]

    def _write(self, written: Written, examples: Sequence[Example], lane: Lane) -> None:
        for example in examples:
            if written.target.why_not(example) is None and not written.target.gave_up:
                case = replace(example.cases[0], only=(DEFAULT_ROUTE,))
                if folder := self.store(lane, written.target, case):
                    written.stores.append((example, case, folder))

    def store(self, lane: Lane, target: Target, case: Case) -> Path | None:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        observation = lane.run(target.adapter, case, keep=str(folder))
        return None if any(fault["kind"] in (*_SERIOUS, "refused") for fault in observation.faults) else folder

    def read_jobs(
        self, expectation: Expectation, is_judged: Callable[[Target], bool] = lambda reader: True
    ) -> list[Job]:
        """What a reader that is not judged cannot read is shown, and fails nothing."""
        jobs: dict[Target, list[Job]] = defaultdict(list)
        for written in self.written:
            for reader in self._readers_of(written.target):
                judge = expectation if is_judged(reader) else None
                jobs[reader].append(Job(reader, functools.partial(self._read, reader, written, judge)))
        return [job for reader in self._readers for job in jobs[reader]]

    def _read(self, reader: Target, written: Written, expectation: Expectation | None, lane: Lane) -> None:
        stores = [store for store in written.stores if reader.why_not(store[0]) is None]
        seen = {case: read_foreign(lane, reader, case, folder) for _, case, folder in stores}
        for environment in written.target.environments if stores else ():
            family = PREFIX + environment.name
            observations: dict[Example, list[Observation]] = {}
            for original, case, folder in stores:
                example = replace(original, family=family)
                if expectation is not None and expectation.surprised(reader, example, [seen[case]]):
                    seen[case] = read_foreign(lane, reader, case, folder, fresh=True)
                observations[example] = [seen[case]]
                self.listener(reader, example, [seen[case]])
            folders = {case: folder for _, case, folder in stores}
            self._record(reader, Foreign(environment, Path()), observations, folders, expectation)

    def _record(
        self,
        reader: Target,
        foreign: Foreign,
        observations: dict[Example, list[Observation]],
        folders: dict[Case, Path],
        expectation: Expectation | None,
    ) -> None:
        hits = [hit for example, seen in observations.items() for hit in hits_of(example, seen)]
        for kind, of_kind in grouped(hits).items():
            hit = smallest(of_kind)
            source = replace(foreign, folder=folders[hit.observation.case])
            new_in = [
                cell
                for cell in reader.cells
                for example, seen in observations.items()
                if expectation and any(new.kind == kind for new in expectation.new_hits(reader, cell, example, seen))
            ]
            drafted = draft(reader, hit.example.family, of_kind, Witness(hit), {}, foreign=source)
            self._recorder.add_finding(reader, drafted, new_in)
        failed, worst = len({hit.example for hit in hits}), min((hit.kind for hit in hits), key=rank, default=None)
        with self._recorder.lock:
            self._recorder.run.cross += [
                CrossRead(reader.adapter.name, foreign.environment.name, cell, len(observations), failed, worst)
                for cell in reader.cells
            ]
            self._recorder.run.cross.sort(key=lambda read: (read.adapter, read.writer, read.reader))


def read_foreign(lane: Lane, reader: Target, case: Case, folder: Path, fresh: bool = False) -> Observation:
    observation = lane.run(reader.adapter, case, fresh, stored=str(folder))
    return replace(observation, differences=[fault for fault in observation.faults if fault["kind"] in _SERIOUS])
