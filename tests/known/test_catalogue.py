"""The catalogue's own consistency. Whether each entry is true of the libraries is checked by the matrix."""

import importlib.util
import re

import pytest
from packaging.requirements import Requirement

from dsroundtrip.cell.adapter import RESERVED_ROUTES, SETTINGS
from dsroundtrip.known.catalogue import Entry, entries, recognise
from dsroundtrip.model import Case, Difference
from dsroundtrip.registry import BUILTIN, AdapterRef
from dsroundtrip.values.tagged import encode
from dsroundtrip_reports.kinds import KINDS

each_entry = pytest.mark.parametrize("entry", entries().values(), ids=list(entries()))
TRAIT = re.compile(
    r"!?(has-\w+|ragged-(list|tuple)|(none|types|types-or-none)-mixed|keys-(differ|reordered)|zones-differ"
    r"|(dtype|rank|shape)-varies|no-rows)"
)
OLD = {"litdata": "0.2.67", "pyarrow": "27.0.0"}
NEW = {"litdata": "0.2.76", "pyarrow": "27.0.0"}
RAGGED = [{"x": [1]}, {"x": [1, 2]}]


def pinned(entry, role):
    """The packages that a role pins. Every environment also has some that it does not name."""
    wanted = map(Requirement, entry.table["reproduce"].get(role, ()))
    return {item.name: pin.version for item in wanted for pin in item.specifier if pin.operator == "=="}


def fault(kind, detail, expected="", actual="", message="", route="default"):
    return Difference(kind, detail, "value", [route], message, expected=expected, actual=actual)


def named(difference, samples, packages, adapter=BUILTIN["litdata"], writer=None):
    return recognise(adapter, packages, difference, Case("samples", [encode(row) for row in samples]), writer)


def test_the_incidents_are_catalogued():
    incidents = {
        "litdata-ragged-truncation",
        "litdata-newer-cache",
        "litdata-optimize-leak",
        "pandas-fixed-size-list",
        "datasets-tensor-type-rejected",
        "datasets-map-float32",
    }
    assert incidents <= set(entries())


@each_entry
def test_its_case_and_record_build(entry):
    assert entry.route in entry.case.routes
    assert set(entry.case.settings) <= set(SETTINGS)
    assert entry.for_record().affected


@each_entry
def test_it_names_only_what_exists(entry):
    table, rule = entry.table, entry.table.get("recognise", {})
    assert {table["adapter"], *rule.get("adapters", ())} <= set(BUILTIN)
    assert {table["kind"], *rule.get("kinds", ())} <= set(KINDS)
    assert [trait for trait in rule.get("traits", ()) if not TRAIT.fullmatch(trait)] == []
    for pattern in (table.get("text", ""), rule.get("text", "")):
        re.compile(pattern)


@each_entry
def test_its_adapter_has_its_route(entry):
    # Importing an adapter needs its library, so this reads its source, where a format's route is a keyword.
    module = importlib.util.find_spec(BUILTIN[entry.table["adapter"]].source["module"])
    source = module.loader.get_source(module.name)
    keyword = f" {entry.route.replace('-', '_')}=read_"
    assert entry.route in RESERVED_ROUTES or f'"{entry.route}"' in source or keyword in source


@each_entry
def test_its_pins_lie_on_either_side_of_its_range(entry):
    writer = pinned(entry, "writer") or None
    assert (writer is not None) == ("written_by" in entry.table)
    assert entry.affects(pinned(entry, "affected"), writer)
    if "fixed" in entry.table["reproduce"]:
        assert BUILTIN[entry.table["adapter"]].library in pinned(entry, "fixed")
        assert not entry.affects(pinned(entry, "fixed"), writer)


@pytest.mark.parametrize(
    ("clauses", "packages", "expected"),
    [
        (["a"], {"a": "1"}, True),
        (["a"], {"b": "1"}, False),
        (["a>=1,<2"], {"a": "1.5"}, True),
        (["a>=1,<2"], {"a": "2"}, False),
        (["a>=1"], {"a": "2.0.dev0"}, True),
        (["a b<2"], {"a": "1", "b": "1"}, True),
        (["a b<2"], {"a": "1", "b": "2"}, False),
        (["a !b"], {"a": "1"}, True),
        (["a !b"], {"a": "1", "b": "1"}, False),
        (["a<1", "a !b"], {"a": "2"}, True),
        (["a<1", "a !b"], {"a": "2", "b": "1"}, False),
    ],
)
def test_all_of_any_one_clause_must_hold(clauses, packages, expected):
    assert Entry("example", {"affected": clauses}).affects(packages) is expected


def test_a_fault_of_two_versions_needs_its_writer():
    entry = entries()["litdata-newer-cache"]
    assert entry.affects(OLD, writer=NEW)
    assert not entry.affects(OLD)
    assert not entry.affects(OLD, writer={"litdata": "0.2.76"})
    assert not entry.affects(NEW, writer=NEW)


def test_a_fault_is_named_only_where_version_samples_and_adapter_fit():
    cut = fault("lost", "list item", expected="2")
    assert named(cut, RAGGED, OLD) == "litdata-ragged-truncation"
    assert named(cut, RAGGED, NEW) is None
    assert named(cut, [{"x": [1, 2]}, {"x": [1, 2]}], OLD) is None
    assert named(cut, RAGGED, OLD, adapter=BUILTIN["litdata-envelope"]) is None
    assert named(cut, RAGGED, OLD, adapter=AdapterRef("store.py")) is None


def test_the_route_tells_two_causes_apart():
    samples = [{"x": 1}, {"x": 2}]
    assert named(fault("value", "int -> int", "1", "2", route="reuse"), samples, NEW) == "litdata-reused-sample"
    assert named(fault("value", "int -> int", "1", "2"), samples, NEW) is None


def test_the_writer_tells_two_causes_apart():
    short = fault("unreadable", "error", message="error: unpack requires a buffer of 8 bytes")
    assert named(short, RAGGED, OLD) == "litdata-ragged-unreadable"
    assert named(short, RAGGED, OLD, writer=NEW) == "litdata-newer-cache"
