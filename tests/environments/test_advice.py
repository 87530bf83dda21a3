"""What to do when an old release cannot be imported beside today's packages."""

import re
import subprocess
from dataclasses import replace

import pytest

from dsroundtrip.runtime.environments.advice import import_advice
from dsroundtrip.runtime.environments.building import CellSpec, prepare

ERROR = "importing it raised AttributeError: module 'base' has no attribute 'gone'"


@pytest.fixture(autouse=True)
def releases(index):
    index.add("old", "1", "2021-03-04", requires=["base"], source="import base; base.gone")
    index.add("base", "1", "2021-01-01", source="gone = 1")
    index.add("base", "2", "2023-01-01")


def imports(environment):
    return subprocess.run([environment.interpreter, "-c", "import old"], capture_output=True).returncode == 0


def test_the_advised_date_mends_the_import():
    broken = prepare(CellSpec("cell", ("old==1", "base")), print)
    date = re.search(r"old 1 .* --as-of (\S+\d)", import_advice(broken, ERROR))[1]
    mended = prepare(replace(broken.spec, as_of=date), print)
    assert (date, imports(broken), imports(mended)) == ("2021-03-04", False, True)
    assert import_advice(mended, ERROR) == ""


def test_there_is_no_advice_where_a_date_cannot_help(index):
    index.add("undated", "1")
    built = prepare(CellSpec("cell", ("old==1",)), print)
    assert import_advice(built, "it has no function `write`") == ""
    assert import_advice(prepare(CellSpec("local", interpreter=built.interpreter), print), ERROR) == ""
    assert import_advice(prepare(CellSpec("cell", ("undated==1",)), print), ERROR) == ""


@pytest.mark.parametrize(
    ("packages", "words"),
    [
        ({"litdata": "0.2.24", "setuptools": "84.0"}, "Add --with 'setuptools<80'."),
        ({"litdata": "0.2.3", "setuptools": "84.0", "numpy": "2.1"}, "Add --with 'setuptools<80' --with 'numpy<2'."),
        ({"litdata": "0.2.3", "setuptools": "79.0", "numpy": "2.1"}, "Add --with 'numpy<2'."),
    ],
)
def test_what_an_old_release_is_known_to_need_comes_before_a_date(packages, words):
    environment = replace(prepare(CellSpec("cell", ("old==1",)), print), packages=packages)
    assert import_advice(environment, ERROR).endswith(words)


def test_a_command_gives_the_advice(user):
    user.store("import old")
    command = ("check", "--with", "old==1", "--adapter", "store.py", "--samples", "rows.jsonl")
    assert "add --as-of 2021-03-04" in user.run(*command, status=2)
    user.run(*command, "--as-of", "2021-03-04", status=0)
