"""An optional part of an adapter that is malformed is an error, since ignoring it would check something else."""

import re
from types import SimpleNamespace

import pytest

from dsroundtrip.core.model import PROBES
from dsroundtrip.worker.adapter import inspect_store
from dsroundtrip.worker.importing import SetupError


def store(**parts):
    return SimpleNamespace(write=lambda samples, path: None, read=lambda path: [], **parts)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"file_format": "csv"}, "`file_format` of route 'default' is 'csv', and must be one of JSON Lines, CSV,"),
        ({"routes": {"load": {"file_format": 3}}}, "`file_format` of route 'load' is 3"),
        ({"expected": [1, 2]}, "`expected` must be a function expected(samples)"),
        ({"expected": lambda samples, more: samples}, "cannot be called as expected(samples)"),
        ({"routes": {"": list}}, "a route's name is text of up to 40 characters, not ''"),
        *(({"routes": {name: list}}, f"rename the route {name!r}") for name in ("default", *PROBES)),
    ],
)
def test_a_malformed_part_is_named(parts, words):
    with pytest.raises(SetupError, match=re.escape(words)):
        inspect_store(store(**parts))


def test_well_formed_parts_are_taken():
    adapter = inspect_store(store(file_format="CSV", expected=list))
    assert (adapter.routes["default"].file_format, adapter.expected) == ("CSV", list)
    assert inspect_store(store(expected=None)).expected is None


def test_the_command_says_so_and_exits_2(project):
    project.store("expected = [1, 2]")
    assert "store.py cannot be used: `expected` must be" in project.run("check", "--adapter", "store.py", status=2)
