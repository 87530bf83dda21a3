"""The cache of environments, with real ones that hold numpy alone."""

import pytest

from dsroundtrip.runtime.environments import cache

CHECK = ("check", "--adapter", "store.py", "--samples", "rows.jsonl", "--with", "numpy")


@pytest.fixture
def environments(project):
    project.use_own_cache()
    project.store()
    project.rows([{"n": 1}])
    return project.folder / "cache" / "dsroundtrip" / "environments"


def test_two_runs_share_the_cache_at_once(project, environments):
    runs = [project.start(*CHECK, "--out", name) for name in ("one", "two")]
    outputs = [run.communicate(timeout=300)[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert "".join(outputs).count("Building the environment") == len(list(environments.iterdir())) == 1


def test_a_half_built_environment_is_rebuilt_and_the_cache_can_be_cleared(project, environments):
    project.run(*CHECK, status=0)
    (environment,) = environments.iterdir()
    (environment / cache.READY).unlink()
    next(environment.glob("lib/*/site-packages/numpy/__init__.py")).unlink()
    assert "half built" in project.run("cache", status=0)
    assert "Building the environment" in project.run(*CHECK, status=0)
    assert "Building the environment" not in project.run(*CHECK, status=0)
    assert "Removed 1 environment" in project.run("cache", "--clear", status=0)
    assert not environment.exists()


def test_a_cell_sees_none_of_the_hosts_packages(project, environments):
    project.store("import click")
    assert "No module named 'click'" in project.run(*CHECK, status=2)


def test_an_existing_environment_is_used_and_never_modified(project, environments):
    project.run(*CHECK, status=0)
    (environment,) = environments.iterdir()
    for compiled in environment.rglob("*.pyc"):
        compiled.unlink()
    before = {path: path.lstat().st_mtime_ns for path in environment.rglob("*")}
    project.run(*CHECK[:-2], "--python", environment, status=0)
    assert project.record["cells"][0]["interpreter"] == str(environment / "bin" / "python")
    assert {path: path.lstat().st_mtime_ns for path in environment.rglob("*")} == before
