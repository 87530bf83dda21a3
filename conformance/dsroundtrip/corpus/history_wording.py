"""A history in words: `write 8 rows; take 2 batches; resume`."""

import math
from collections.abc import Iterator, Sequence

from dsroundtrip.core.model import AS_GIVEN, Case, Difference
from dsroundtrip.core.values.literal import show_described
from dsroundtrip.corpus.histories import parts_of
from dsroundtrip.worker.histories.steps import KILLED, Step
from dsroundtrip_reports.text import count, listed


def story(case: Case, found: Difference | None = None) -> str:
    """Up to the step that showed the difference."""
    steps = list(case.history[: None if found is None or found.step is None else found.step + 1])
    if found and KILLED not in found.routes:  # The last step ended before its kill.
        steps[-1] = {name: value for name, value in steps[-1].items() if name != "kill"}
    if len({part.get("chunk_size") for part in parts_of(steps)}) == 1:
        steps = list(map(_without_idle_chunks, steps))
    told = "; ".join(filter(None, _sentences(steps)))
    return told if case.order == AS_GIVEN else f"{case.order}: {told}"


def _without_idle_chunks(step: Step) -> Step:
    if "parts" in step:
        return {**step, "parts": list(map(_without_idle_chunks, step["parts"]))}
    return {**step, "chunk_size": None} if step.get("chunk_size", 0) >= step.get("rows", math.inf) else step


def _sentences(steps: Sequence[Step]) -> Iterator[str]:
    is_begun = False
    for number, step in enumerate(steps):
        if step["do"] == "finish":
            # That the last epoch is read to its end goes without saying after a resume.
            is_plain = number == len(steps) - 1 and steps[number - 1]["do"] == "resume"
            yield "" if is_plain else "finish the epoch" if is_begun else "read an epoch"
        else:
            yield _sentence(step) + _kill(step)
        is_begun = step["do"] == "take" or (is_begun and step["do"] == "resume")


def _sentence(step: Step) -> str:
    match step["do"]:
        case "write" | "append" | "concatenate":
            return f"{step['do']} {_part(step)}"
        case "overwrite":
            return f"overwrite with {_part(step)}"
        case "merge" if len(step["parts"]) > 3:
            return f"merge with {len(step['parts'])} datasets, the first of {_part(step['parts'][0])}"
        case "merge":
            return f"merge with {', and with '.join(map(_part, step['parts']))}"
        case "load":
            return _load(step)
        case "take":
            return f"take {count(step['batches'], 'batch', 'batches')}"
        case "restart":
            return "start the job again in a new interpreter"
        case "select":
            return f"select the rows {step['numbers']}, each modulo the length"
        case "filter":
            return f"keep the rows whose id divides by {step['every']}"
        case "shard":
            return f"read it as {count(step['count'], 'shard')}"
        case "widen":
            return f"join a column{_chunks(step)}"
        case "split":
            return f"split it into {' + '.join(f'{share:.0%}' for share in step['shares'])}"
        case "cast":
            return f"cast x to {step['to']}"
    return str(step["do"])


def _part(part: Step) -> str:
    like = listed([show_described(row, 80) for row in part["like"]]) if part["like"] != [{}] and part["rows"] else ""
    return count(part["rows"], "row") + (f" like {like}" if like else "") + _chunks(part)


def _chunks(part: Step) -> str:
    return f" in chunks of {size:,}" if (size := part.get("chunk_size")) else ""


def _kill(step: Step) -> str:
    if (kill := step.get("kill")) is None:
        return ""
    if kill["at"] == "row":
        return f", killed at row {min(kill['count'], step['rows'] - 1)}"
    if kill["at"] == "worker":
        return f", with worker {kill['count']} killed as it starts"
    if kill["at"] == "change":
        return f", killed after {count(kill['count'], 'change')} to the disk"
    return ", killed after each change to the disk in turn"


def _load(step: Step) -> str:
    words = [
        f"in batches of {step['batch_size']}" * (step["batch_size"] > 1),
        f"shuffled with seed {step['seed']}" * step["shuffle"],
        f"with {count(step['workers'], 'worker')}" * bool(step["workers"]),
        f"on {step['world_size']} ranks" * (step["world_size"] > 1),
        "with drop_last" * step["drop_last"],
    ]
    return f"load {', '.join(filter(None, words))}" if any(words) else ""
