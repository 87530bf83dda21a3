"""How a difference can show. `dsroundtrip_reports.kinds` says what each kind means; a cell cannot import that."""

from typing import Literal

Kind = Literal[
    "value",
    "lost",
    "extra",
    "shape",
    "crash",
    "hang",
    "leak",
    "unreadable",
    "unusable",
    "dtype",
    "type",
    "schema",
    "order",
    "refused",
]
# The severity of a difference whose values show it to be milder than its kind. Empty for any other.
Milder = Literal["", "rounds", "converts"]
# Why a stored row was not read. A skipped one could not be tried, which says nothing of the data.
ReadFailure = Literal["unreadable", "crash", "hang", "skipped"]
