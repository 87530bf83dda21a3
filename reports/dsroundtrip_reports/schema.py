"""Derives `run.schema.json` from the record: `python -m dsroundtrip_reports.schema` rewrites it."""

import json
from pathlib import Path
from typing import Any

import msgspec

from .record import FORMAT, Run
from .storage import CONTRACT, ID

PATH = Path(__file__).with_name("run.schema.json")


def schema() -> dict[str, Any]:
    definitions = msgspec.json.schema(Run)["$defs"]
    run = definitions.pop("Run")
    # The rules of `storage` that the types do not state.
    run["required"] = ["format", *run["required"], *CONTRACT]
    run["properties"] = {"format": {"const": FORMAT}, **run["properties"]}
    plain_id = {"pattern": f"^{ID.pattern}$"}
    run["properties"]["scripts"]["propertyNames"] = plain_id
    definitions["Finding"]["properties"]["id"] |= plain_id
    run |= {"title": "A dsroundtrip run record", "$defs": dict(sorted(definitions.items()))}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **run}


if __name__ == "__main__":
    PATH.write_text(json.dumps(schema(), indent=2) + "\n", encoding="utf-8")
