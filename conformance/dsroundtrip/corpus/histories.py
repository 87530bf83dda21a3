"""Makes an example of a history, and fits it to the functions that an adapter has."""

from collections.abc import Sequence
from dataclasses import replace

from dsroundtrip.core.capabilities import HistoryCapabilities
from dsroundtrip.core.model import AS_GIVEN, DEFAULT_ROUTE, HISTORY_EDITION, HISTORY_PREFIX, Case, Example, digest
from dsroundtrip.core.values.structure import holds
from dsroundtrip.worker.histories.steps import DERIVATIONS, KILLED, Step, route_of

AFTER_LOAD = ("take", "resume", "finish", "restart")
# Drawn histories come before all frozen ones, so every variant that takes their family takes them.
_DRAWN = -1
# A loader that does not name a keyword behaves as with this value.
NEUTRAL = {"shuffle": False, "seed": 0, "workers": 0, "world_size": 1, "drop_last": False, "batch_size": 1}


def parts_of(history: Sequence[Step]) -> list[Step]:
    """Each batch of rows that it writes."""
    return [part for step in history for part in step.get("parts", [step]) if "rows" in part]


def with_history(case: Case, history: Sequence[Step]) -> Case:
    """The rows that its steps are `like` are tagged JSON."""
    routes = [KILLED] * any("kill" in step for step in history)
    routes += [route_of(step) for step in history if step["do"] not in ("take", "finish", "restart")]
    routes = list(dict.fromkeys(route for route in routes if route != DEFAULT_ROUTE)) or [DEFAULT_ROUTE]
    samples = [row for part in parts_of(history) for row in part["like"]]
    return replace(case, samples=samples, history=list(history), routes=routes, edition=HISTORY_EDITION)


def family_of(history: Sequence[Step]) -> str:
    """For a history that comes without one. It decides which of a built-in adapter's variants take it."""
    routes = with_history(Case("", ()), history).routes
    named = (route for route in ("history-tokens", KILLED, "history-resume") if route in routes)
    family = next(named, routes[-1])
    is_derived = family.removeprefix(HISTORY_PREFIX) in set(DERIVATIONS) - {"split", "cast"}
    return "history-derive" if is_derived else "history-merge" if family == DEFAULT_ROUTE else family


def history_example(family: str, history: Sequence[Step], position: int = _DRAWN) -> Example:
    case = with_history(Case(family, ()), history)
    return Example(family, digest(history, 5), [case], position, holds(case.samples, "tensor"))


def fitted(case: Case, variant: str, capabilities: HistoryCapabilities) -> Case | None:
    """None where a function is missing. What a function does not take is left out, so that the story stays true."""
    needed = {"loader" if step["do"] in ("load", *AFTER_LOAD) else step["do"] for step in case.history}
    if not needed <= capabilities.functions.keys():
        return None
    resumes = {"do": "resume"} in case.history

    def fit(step: Step, writer: str) -> Step:
        if "parts" in step:
            return {**step, "parts": [fit(part, "write") for part in step["parts"]]}
        if step.get("do") == "load":
            named = set(capabilities.keywords["loader"]) - (
                {"shuffle"} if resumes and not capabilities.resumes_shuffled else set()
            )
            named -= set() if "rank" in named else {"world_size"}
            named -= set() if "batch_size" in named else {"drop_last"}  # How much it may drop would be unknown.
            return step | {name: value for name, value in NEUTRAL.items() if name not in named}
        if "kill" in step and step["kill"]["at"] != "row" and capabilities.has_workers:
            step = {**step, "kill": {"at": "row", "count": min(step["kill"].get("count", 1), step["rows"] - 1)}}
        is_chunked = "chunk_size" in capabilities.keywords.get(writer, ())
        step = {name: value for name, value in step.items() if name != "chunk_size" or is_chunked}
        return step | {"rows": 1} if step.get("rows") == 0 and not capabilities.takes_no_rows else step

    history = [fit(step, step["do"] if step["do"] in ("append", "overwrite") else "write") for step in case.history]
    return replace(with_history(case, history), variant=variant, order=capabilities.words or AS_GIVEN)
