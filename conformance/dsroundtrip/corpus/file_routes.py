"""Which cases take the routes that go through a file format. What a format cannot hold is no library's fault."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from dsroundtrip.core.capabilities import Capabilities, RouteCapabilities
from dsroundtrip.core.model import AS_GIVEN, DEFAULT_ROUTE, SOURCE_FILES, USER_FAMILY, OwnFiles, SamplesCase, UserCase
from dsroundtrip.core.values.structure import as_dicts, columns, items, parts, tag
from dsroundtrip.core.values.tagged import Node, decode

_SCALARS = {"None", "bool", "int", "float", "str"}
_IN_PARQUET = {*_SCALARS, "bytes", "list", "dict", "date", "datetime", "time", "timedelta"}


def with_file_routes(capabilities: Capabilities, case: SamplesCase, chosen: Sequence[str]) -> SamplesCase:
    """A user's rows take a route that loads a file if they come from such a file, or if the user chose the route.

    They take it as given and in no other order, since nothing reorders a file that is there already.
    """
    own = _own_files(case)
    loading = {name: route for name, route in capabilities.routes.items() if SOURCE_FILES in route.settings}
    fitting = [name for name, route in loading.items() if own and own.format == route.file_format]
    routes = list(case.routes)
    if case.family == USER_FAMILY:
        routes = [name for name in routes if name == DEFAULT_ROUTE or name not in loading]
        routes += [name for name in loading if case.order == AS_GIVEN and (name in fitting or name in chosen)]
    held = (
        name
        for name in routes
        if name == DEFAULT_ROUTE or name not in capabilities.routes or can_hold(capabilities.routes[name], case)
    )
    routed = replace(case, routes=list(dict.fromkeys(held)))
    return replace(routed, files=None) if isinstance(routed, UserCase) and not fitting else routed


def can_hold(route: RouteCapabilities, case: SamplesCase) -> bool:
    own = _own_files(case)
    if not route.file_format or (own and own.paths and own.format == route.file_format):
        return True
    return _holds(route.file_format, SOURCE_FILES not in route.settings, case)


def _own_files(case: SamplesCase) -> OwnFiles | None:
    return case.own_files if isinstance(case, UserCase) else None


@functools.lru_cache(maxsize=8)
def _holds(file_format: str, is_export: bool, case: SamplesCase) -> bool:
    rows = as_dicts(case.samples)
    if not rows or not all(rows):
        return False
    if file_format == "CSV":
        cells = (cell for row in rows for cell in row.values())
        is_table = all(list(row) == list(rows[0]) for row in rows) and all(rows[0])
        return is_table and all(_is_cell(cell) or (is_export and _is_numbers(cell)) for cell in cells)
    if file_format == "Parquet":
        return "schema" in case.settings or all(map(_is_of_one_type, columns(rows).values()))
    return all(_is_json(node) for nodes in columns(rows).values() for node in nodes)


def _is_json(node: Node) -> bool:
    """Not NaN, an infinity or a lone surrogate, each of which is a tagged list."""
    return type(node) is not list or node[0] in ("list", "int") or (node[0] == "repeat" and type(node[1]) is str)


def _is_cell(node: Node) -> bool:
    """No CSV reader is expected to take a NUL."""
    return tag(node) in _SCALARS and _is_json(node) and (tag(node) != "str" or "\0" not in decode(node))


def _is_numbers(node: Node) -> bool:
    """An export spells such a list out in its cell."""
    return tag(node) == "list" and all(type(item) in (int, float) for item in items(node) or ())


def _is_of_one_type(nodes: list[Node]) -> bool:
    tags = {tag(node) for node in nodes} - {"None"}
    keys = {tuple(node) if type(node) is dict else () for node in nodes if tag(node) == "dict"}
    zones = {str(parts(node)[1]) for node in nodes if tag(node) == "datetime"}
    is_zoned_time = "time" in tags and any(decode(node).tzinfo for node in nodes if tag(node) == "time")
    return tags <= _IN_PARQUET and max(len(tags), len(keys), len(zones)) <= 1 and () not in keys and not is_zoned_time
