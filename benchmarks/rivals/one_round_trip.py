"""One write and read of a JSON Lines file with datasets, and no comparison. It runs in a cell."""

import json
import sys

import datasets

with open(sys.argv[1], encoding="utf-8") as lines:
    rows = list(map(json.loads, lines))
datasets.Dataset.from_list(rows).save_to_disk("data")
assert len(list(datasets.load_from_disk("data"))) == len(rows)
