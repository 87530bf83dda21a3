"""orjson: a line of JSON for each sample."""

import orjson


def write(samples, path):
    lines = (orjson.dumps(sample, option=orjson.OPT_APPEND_NEWLINE) for sample in samples)
    (path / "data.jsonl").write_bytes(b"".join(lines))


def read(path):
    return [orjson.loads(line) for line in (path / "data.jsonl").read_bytes().splitlines()]


def read_by_line(path):
    with (path / "data.jsonl").open("rb") as lines:
        return [orjson.loads(line) for line in lines]


families = ["uniform-scalars", "ragged-lists", "keys-missing", "edge-floats", "edge-integers", "edge-text"]
routes = {"by-line": read_by_line}
