"""The frozen corpus. A seed would not do: it gives other examples after any change to Hypothesis or to an import."""

import functools
import json

from dsroundtrip.cases.histories import history_example
from dsroundtrip.cases.orders import as_given, in_every_order, unpack_rows
from dsroundtrip.files import DATA
from dsroundtrip.model import Example

CORPUS_FILE = DATA / "corpus.jsonl"
HISTORIES_FILE = DATA / "histories.jsonl"
# `--quick` runs this many examples of each family.
QUICK_EXAMPLES = 1
# The rows of these families are alike, or stand in the order that matters. Other orders would triple their cost.
IN_ONE_ORDER = (
    *("context-fields", "context-fields-tensor", "context-bare", "context-bare-tensor", "bare-tensor"),
    *("arrays-subclasses", "bytes-signatures", "keys-special", "lists-long", "late-kinds", "typed-others"),
    *("typed-misfits", "rare-values", "context-containers", "bare-blank"),
)


@functools.cache
def frozen_corpus() -> tuple[Example, ...]:
    examples = []
    positions: dict[str, int] = {}
    for line in CORPUS_FILE.read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        position = positions[entry["family"]] = positions.get(entry["family"], -1) + 1
        rows, settings = unpack_rows(entry["rows"]), entry.get("settings", {})
        arranged = as_given if entry["family"] in IN_ONE_ORDER else in_every_order
        examples.append(arranged(entry["family"], rows, settings, position, entry.get("edition", 1)))
    for line in HISTORIES_FILE.read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        position = positions[entry["family"]] = positions.get(entry["family"], -1) + 1
        examples.append(history_example(entry["family"], entry["history"], position))
    return tuple(examples)
