"""What the host must know of an adapter, to choose its cases and to write its scripts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dsroundtrip.cell.adapter import Adapter, settings_taken


def describe(adapter: Adapter) -> dict[str, Any]:
    writers = [route.write for route in adapter.routes.values()]
    routes = {}
    for name, route in adapter.routes.items():
        given = getattr(adapter.store, "routes", {}).get(name, {})
        routes[name] = {
            **{option: getattr(route, option) for option in ("rows", "cases", "families", "raises", "deadline")},
            "settings": settings_taken(route.write),
            "writer": writers.index(route.write),
            "write": _name(route.write),
            "read": _name(route.read),
            "is_function": not isinstance(given, Mapping),
            "given": list(given) if isinstance(given, Mapping) else ["read"],
        }
    return {
        "routes": routes,
        "not_run": adapter.not_run,
        "streams": adapter.streams,
        "is_class": adapter.is_class,
        "memory": adapter.memory and {"function": _name(adapter.memory), "settings": settings_taken(adapter.memory)},
        "stored_schema": adapter.stored_schema and _name(adapter.stored_schema),
    }


def _name(function: Any) -> list[str]:
    return [getattr(function, "__module__", None) or "", getattr(function, "__name__", "")]
