"""Stores JSON, with None as 0 and lists cut to two items. Its side route loses the last row."""

import json


def stored(value):
    if type(value) is dict:
        return {key: stored(item) for key, item in value.items()}
    if type(value) is list:
        return value[:2]
    return 0 if value is None else value


def write(samples, path):
    (path / "data").write_text(json.dumps([stored(row) for row in samples]))


def read(path):
    return json.loads((path / "data").read_text())


def read_in_batches(path):
    return read(path)[:-1]


families = ["uniform-scalars", "ragged-lists", "ragged-tuples", "none-fields"]
routes = {"batches": {"read": read_in_batches, "cases": "some"}}
