import os
from pathlib import Path

import numpy as np
import pytest

import toy_package as toy
from dsroundtrip.runtime.environments.building import CellSpec, prepare
from projects import Project

# A tiny wheel that lends a cell the host's numpy, so that these tests need no other index.
LENT_NUMPY = f"""
import sys
sys.path.insert(0, {str(Path(np.__file__).parents[1])!r})
del sys.modules["numpy"]
import numpy
del sys.path[0]
"""


@pytest.fixture
def serve(tmp_path_factory):
    started = []

    def start(**options):
        started.append(toy.Index(tmp_path_factory.mktemp("index") / "files", **options))
        return started[-1]

    yield start
    for index in started:
        index.shutdown()
        index.server_close()


@pytest.fixture
def index(serve, tmp_path, monkeypatch):
    """The only index, on a machine with no settings and empty caches."""
    index = serve()
    index.add("numpy", np.__version__, "2020-01-01", source=LENT_NUMPY)
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return index


@pytest.fixture
def user(index, tmp_path):
    """A project on that machine, with a store and two rows."""
    project = Project(tmp_path)
    project.file("store.py", toy.ADAPTER)
    project.rows([{"x": 1}, {"x": None}])
    return project


@pytest.fixture
def with_uv_files(user, monkeypatch):
    """The project is the working directory, and uv's files count: its own, and the user's in `config`."""
    for variables in (os.environ, user.variables):
        monkeypatch.delitem(variables, "UV_NO_CONFIG")
        monkeypatch.setitem(variables, "XDG_CONFIG_HOME", str(user.folder / "config"))
        monkeypatch.setitem(variables, "XDG_CONFIG_DIRS", str(user.folder / "system"))
    monkeypatch.chdir(user.folder)
    return user


@pytest.fixture
def built():
    """The packages of a cell with these requirements, but for numpy."""

    def packages(*requirements, say=print, **options):
        found = prepare(CellSpec("cell", requirements, **options), say).packages
        return {name: version for name, version in found.items() if name != "numpy"}

    return packages
