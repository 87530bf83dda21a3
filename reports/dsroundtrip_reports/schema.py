"""Derives `run.schema.json` from the record: `python -m dsroundtrip_reports.schema` rewrites it."""

import inspect
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from .kinds import KINDS
from .record import FORMAT, Finding, Run
from .storage import HAS_KIND, ID, is_required

PATH = Path(__file__).with_name("run.schema.json")
_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number"}


def schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    run = _object(Run, definitions)
    run["required"].insert(0, "format")
    run["properties"] = {"format": {"const": FORMAT}, **run["properties"]}
    run["properties"]["scripts"]["propertyNames"] = {"pattern": f"^{ID.pattern}$"}
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A dsroundtrip run record"}
    return {**header, **run, "$defs": dict(sorted(definitions.items()))}


def _object(owner: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(owner)
    properties = {name: _describe(hint, definitions) for name, hint in hints.items()}
    if owner in HAS_KIND:
        properties["kind"] = {"enum": [*KINDS] if hints["kind"] is str else [*KINDS, None]}
    if owner is Finding:
        properties["id"]["pattern"] = f"^{ID.pattern}$"
    # A dataclass without a docstring is given its signature as one.
    about = inspect.cleandoc(owner.__doc__)
    return {
        **({} if about.startswith(f"{owner.__name__}(") else {"description": about}),
        "type": "object",
        "required": [field.name for field in fields(owner) if is_required(owner, field)],
        "properties": properties,
    }


def _describe(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    if isinstance(hint, type) and is_dataclass(hint):
        definitions[hint.__name__] = _object(hint, definitions)
        return {"$ref": f"#/$defs/{hint.__name__}"}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": _describe(arguments[0], definitions)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _describe(arguments[1], definitions)}
    return {"anyOf": [_describe(arguments[0], definitions), {"type": "null"}]}


if __name__ == "__main__":
    PATH.write_text(json.dumps(schema(), indent=2) + "\n", encoding="utf-8")
