"""The one error that dsroundtrip raises."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class DsroundtripError(Exception):
    """The run could not be done. The message gives the cause, and what to do about it. The CLI exits 2."""


def unknown(what: str, name: str, valid: Iterable[str], where: str = "") -> DsroundtripError:
    choices = list(valid)
    nearest = difflib.get_close_matches(name, choices, n=1, cutoff=0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = f" The choices are: {', '.join(choices)}." if 1 < len(choices) <= 20 else ""
    return DsroundtripError(f"{where}unknown {what} {name!r}.{hint}{listed}")
