"""Do the samples I write come back the same? The public API; every other module is private."""

# Cells import this package too, and `--help` must be quick, so nothing is imported until it is asked for.
from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from dsroundtrip.core.version import __version__ as __version__

if TYPE_CHECKING:
    from dsroundtrip.api import assert_history, assert_roundtrip, audit, check, seal, verify
    from dsroundtrip.core.errors import DsroundtripError
    from dsroundtrip.pytest_support import parametrize_with_families
    from dsroundtrip_reports.record import Finding, Run

__all__ = [
    "DsroundtripError",
    "Finding",
    "Run",
    "assert_history",
    "assert_roundtrip",
    "audit",
    "check",
    "parametrize_with_families",
    "seal",
    "verify",
]

_HOMES = {
    "DsroundtripError": "dsroundtrip.core.errors",
    "Finding": "dsroundtrip_reports.record",
    "Run": "dsroundtrip_reports.record",
    "assert_history": "dsroundtrip.api",
    "assert_roundtrip": "dsroundtrip.api",
    "audit": "dsroundtrip.api",
    "check": "dsroundtrip.api",
    "parametrize_with_families": "dsroundtrip.pytest_support",
    "seal": "dsroundtrip.api",
    "verify": "dsroundtrip.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dsroundtrip' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
