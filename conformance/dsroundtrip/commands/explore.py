"""`explore`: an open-ended search for what neither a baseline nor the catalogue holds."""

import contextlib
import functools
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dsroundtrip.cases.constants import Constants, read_constants
from dsroundtrip.cases.model import Case, Example
from dsroundtrip.cases.search import WILD, Search
from dsroundtrip.cell.adapter import DEFAULT_ROUTE, selects
from dsroundtrip.config import default_matrix
from dsroundtrip.engine.examine import examine
from dsroundtrip.engine.examples import planned_examples
from dsroundtrip.engine.expectation import Anything, Hit
from dsroundtrip.engine.findings import draft, regression_of
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Job, Session, lane_count
from dsroundtrip.engine.targets import Target, find_targets, require_usable
from dsroundtrip.engine.witness import shrunk
from dsroundtrip.environments.building import prepare
from dsroundtrip.known import baseline
from dsroundtrip.known.ways import broadly
from dsroundtrip.pool.lane import Lane, Stopped
from dsroundtrip_reports.record import Run


@dataclass
class Exploration:
    run: Run
    # The smallest case of each discovery, by its finding's id.
    cases: dict[str, Case] = field(default_factory=dict)


def run_explore(plan: Plan, seconds: float, stop_at_first: bool = False) -> Exploration:
    recorder = Recorder(plan)
    recorder.run.seed = seed = random.randrange(10**9) if plan.seed is None else plan.seed
    plan.progress.say(f"Exploring with --seed {seed}")
    held = _held(plan)
    environment = prepare(plan.cells[0], plan.progress.say)
    targets, recorder.run.not_run = find_targets([environment], plan.adapters)
    require_usable(plan, targets, recorder.run.not_run)
    with Session(plan) as session:
        examples = planned_examples(session, recorder, environment)
        session.run(Job(target, functools.partial(recorder.identify, target=target)) for target in targets)
        require_usable(plan, targets, recorder.run.not_run)
        usable = [target for target in targets if target.description and not target.unusable]
        explorer = _Explorer(session, recorder, held, stop_at_first)
        searches = {target: explorer.search(target, examples) for target in usable}
        end = time.monotonic() + seconds
        # Each adapter has all the lanes for its share of the time.
        for number, (target, search) in enumerate(searches.items()):
            until = time.monotonic() + (end - time.monotonic()) / (len(searches) - number)
            job = Job(target, functools.partial(explorer.work, target, search, until))
            session.run([job] * lane_count(), span=(end - seconds, end))
    return Exploration(recorder.finish([environment], targets, session.interrupted), explorer.cases)


def _held(plan: Plan) -> set[tuple[str, str, str]]:
    """Each adapter and way of failing that the shipped baseline or the user's holds, in any cell."""
    paths = [default_matrix().baseline] if any(adapter.is_builtin for adapter in plan.adapters) else []
    ways = (baseline.load(path).ways for path in (*paths, plan.baseline) if path is not None)
    return {
        (adapter, *broadly(signature))
        for known in ways
        for (_, adapter), signatures in known.items()
        for signature in signatures
    }


class _Explorer:
    def __init__(
        self, session: Session, recorder: Recorder, held: set[tuple[str, str, str]], stop_at_first: bool
    ) -> None:
        self._session = session
        self._recorder = recorder
        self._held = held
        self._stop_at_first = stop_at_first
        self._constants: dict[tuple[Path, ...], Constants] = {}
        self.cases: dict[str, Case] = {}

    def search(self, target: Target, examples: Sequence[Example]) -> Search:
        seed = f"{self._recorder.run.seed} {target.adapter.name}"
        taken = target.description["routes"][DEFAULT_ROUTE]["families"]
        # A user's adapter that names its families would be blamed for examples outside them.
        is_open = target.adapter.is_builtin or selects(taken, WILD)
        constants = self._constants_of(target) if is_open else None
        if self._session.plan.samples:
            return Search([], seed, constants, examples)
        families = dict.fromkeys(example.family for example in examples if target.why_not(example) is None)
        drawable = [family for family in families if family != "discovered"]
        return Search([*drawable, *[WILD] * selects(taken, WILD)], seed, constants)

    def _constants_of(self, target: Target) -> Constants:
        adapter = target.adapter
        modules = (
            [adapter.library] if adapter.is_builtin else [adapter.source["module"], *target.description["imported"]]
        )
        with contextlib.closing(self._session.open_lane(target.environment)) as lane:
            lane.describe(adapter)
            sources = tuple(
                map(Path, lane.ask("sources", 60, modules=[name for name in modules if name != "torch"])["paths"])
            )
        if sources not in self._constants:
            self._constants[sources] = read_constants(sources)
        return self._constants[sources]

    def work(self, target: Target, search: Search, until: float, lane: Lane) -> None:
        while time.monotonic() < until and not target.gave_up and not (self._stop_at_first and self.cases):
            if self._session.stopping.is_set():
                raise Stopped
            if (example := search.next()) is None:
                continue
            examined = examine(lane, target, [example], Anything())
            examined.reasons.clear()
            self._recorder.add_examined(examined)
            search.report(example, frozenset(broadly(hit.signature) for hit in examined.hits), examined.seconds)
            for hit in examined.hits:
                if self._is_discovery(target, hit):
                    hits = [other for other in examined.hits if other.signature == hit.signature]
                    witness = shrunk(lane, target, hit, self._session.small_cases)
                    drafted = draft(target, example.family, hits, witness, examined.observations, hit.signature)
                    self._recorder.add_finding(target, drafted, target.cells)
                    self.cases[drafted.finding.id] = witness.hit.observation.case

    def _is_discovery(self, target: Target, hit: Hit) -> bool:
        key = (target.adapter.name, *broadly(hit.signature))
        if key in self._held or hit.kind in self._session.plan.allow or regression_of(target, hit):
            return False
        with self._recorder.lock:
            is_first = key not in self._held
            self._held.add(key)
        return is_first
