"""Importing a library once for many processes must not change which library a user's store gets, or its settings."""

import json
import sys

import pytest

from verdicts.stores import CHECK, CHECK_ROWS, column

pytest.importorskip("pyarrow")


@pytest.fixture
def project(project):
    project.rows(column(1, 2))
    return project


def test_a_variable_that_is_set_before_the_import_holds_in_every_process(project):
    project.store("""
        os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
        import pyarrow

        def after(rows):
            return rows if pyarrow.default_memory_pool().backend_name == "system" else []
    """)
    project.run(*CHECK_ROWS, status=0)


@pytest.mark.parametrize(("folder", "preamble"), [("src", ""), ("vendor", "sys.path.insert(0, {path!r})\n")])
def test_a_projects_own_copy_of_a_library_is_the_one_that_runs(project, folder, preamble):
    """The new-process probe is the one that would get the installed copy, which destroys nothing."""
    copy = project.file(f"{folder}/pyarrow/__init__.py", "WRITTEN = []\nloses = lambda: not WRITTEN\n")
    store = """
import pyarrow

def before(samples):
    getattr(pyarrow, "WRITTEN", []).append(True)
    return samples

def after(rows):
    return [] if getattr(pyarrow, "loses", bool)() else rows
"""
    project.store(preamble.format(path=str(copy.parents[1])) + store)
    project.run(*CHECK_ROWS, status=1)
    assert project.finding("lost")["routes"] == ["new-process"]


@pytest.mark.parametrize(("family", "has_torch"), [("uniform-scalars", False), ("tensors-layouts", True)])
def test_torch_is_imported_only_for_a_store_that_takes_tensors(project, family, has_torch):
    pytest.importorskip("torch")
    seen = project.folder / "seen"
    project.store(f"open({str(seen)!r}, 'w').write(str('torch' in sys.modules).lower())", [family])
    project.run(*CHECK, "--examples", 0, status=0)
    assert json.loads(seen.read_text()) is has_torch
    assert ("torch" in project.record["cells"][0]["packages"]) is has_torch


def test_a_run_on_a_users_rows_does_not_wait_for_hypothesis(project):
    project.store()
    check = ("check", "--adapter", "store.py", "--samples", project.rows([{"x": 1}]))
    imported = project.run(*check, status=0, command=[sys.executable, "-X", "importtime", "-m", "dsroundtrip"])
    assert "dsroundtrip.engine.run" in imported and "hypothesis" not in imported.replace(str(project.folder), "")
