"""The known faults that a dataset is open to, by how it is laid out and by the versions that read it."""

from collections.abc import Mapping, Sequence

from dsroundtrip.core.model import DEFAULT_ROUTE
from dsroundtrip.expectations.catalogue import Entry, Packages, any_holds, entries
from dsroundtrip_reports.kinds import gravity
from dsroundtrip_reports.record import Risk

# For each layout that a dataset has, the fields that have it.
Layout = Mapping[str, Sequence[str]]


def fields_at_risk(entry: Entry, layout: Layout) -> list[str] | None:
    """None where the dataset lacks the entry's layout. Empty where that is not a matter of single fields."""
    present = [name for name in entry.table.layouts if name in layout]
    return list(dict.fromkeys(field for name in present for field in layout[name])) if present else None


def risks(layout: Layout, writers: Sequence[str], packages: Packages) -> list[Risk]:
    found = []
    for entry in sorted(entries().values(), key=lambda entry: gravity(entry.severity)):
        table = entry.table
        adapters = {table.adapter, *(name for rule in table.recognise for name in rule.adapters)}
        is_current = any_holds(table.affected, packages) or entry.remains_in(packages)
        # The layout alone speaks for another route.
        may_be_written_so = entry.route != DEFAULT_ROUTE or not adapters.isdisjoint(writers)
        if is_current and may_be_written_so and (fields := fields_at_risk(entry, layout)) is not None:
            found.append(Risk(entry.id, fields))
    return found
