"""A history in words: `write 8 rows; take 2 batches; resume`."""

import copy
from collections.abc import Iterator, Sequence

from dsroundtrip.core.history import LoadStep, Part, Step, WidenStep, parts_of
from dsroundtrip.core.model import AS_GIVEN, Difference, HistoryCase
from dsroundtrip.core.values.literal import show_described
from dsroundtrip.corpus.histories import edited
from dsroundtrip.worker.histories.steps import KILLED
from dsroundtrip_reports.text import count, listed


def story(case: HistoryCase, found: Difference | None = None) -> str:
    """Up to the step that showed the difference."""
    steps = list(case.steps_until(found.step if found else None))
    if found and KILLED not in found.routes:  # The last step ended before its kill.
        steps[-1] = edited(steps[-1], {"kill": None})
    if len({part.get("chunk_size") for part in parts_of(steps)}) == 1:
        steps = list(map(_without_idle_chunks, steps))
    told = "; ".join(filter(None, _sentences(steps)))
    return told if case.order == AS_GIVEN else f"{case.order}: {told}"


def _without_idle_chunks(step: Step) -> Step:
    """A chunk size is not worth telling where all the rows fit in one chunk."""
    step = copy.deepcopy(step)
    for part in parts_of([step]):
        if "chunk_size" in part and part["chunk_size"] >= part["rows"]:
            del part["chunk_size"]
    return step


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
    return step["do"]


def _part(part: Part) -> str:
    like = listed([show_described(row, 80) for row in part["like"]]) if part["like"] != [{}] and part["rows"] else ""
    return count(part["rows"], "row") + (f" like {like}" if like else "") + _chunks(part)


def _chunks(part: Part | WidenStep) -> str:
    return f" in chunks of {size:,}" if (size := part.get("chunk_size")) else ""


def _kill(step: Step) -> str:
    if "kill" not in step:
        return ""
    kill = step["kill"]
    if kill["at"] == "every change":
        return ", killed after each change to the disk in turn"
    if kill["at"] == "row" and "rows" in step:
        return f", killed at row {min(kill['count'], step['rows'] - 1)}"
    if kill["at"] == "worker":
        return f", with worker {kill['count']} killed as it starts"
    return f", killed after {count(kill['count'], 'change')} to the disk"


def _load(step: LoadStep) -> str:
    words = []
    if step["batch_size"] > 1:
        words.append(f"in batches of {step['batch_size']}")
    if step["shuffle"]:
        words.append(f"shuffled with seed {step['seed']}")
    if step["workers"]:
        words.append(f"with {count(step['workers'], 'worker')}")
    if step["world_size"] > 1:
        words.append(f"on {step['world_size']} ranks")
    if step["drop_last"]:
        words.append("with drop_last")
    return f"load {', '.join(words)}" if words else ""
