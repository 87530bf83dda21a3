"""A new environment takes another's bytecode only for the very same source file."""

import os
import py_compile
import subprocess
import sys
import sysconfig
import venv

import pytest

from dsroundtrip.core.files import cache_folder
from dsroundtrip.runtime.environments.building import CellSpec, Environment
from dsroundtrip.runtime.environments.bytecode import borrow_bytecode


def package_in(name):
    venv.create(folder := cache_folder("environments", name), symlinks=True)
    package = folder / os.path.relpath(sysconfig.get_path("purelib"), sys.prefix) / "library"
    package.mkdir()
    return package, Environment(CellSpec(name), folder / "bin" / "python", "", {}, resolution="library==1")


@pytest.fixture
def borrowed(monkeypatch, tmp_path):
    """Two releases share one file. The other differs, though not in the size and time that Python goes by."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (old, _), (new, environment) = package_in("old"), package_in("new")
    (old / "__init__.py").write_text("from .release import number")
    os.link(old / "__init__.py", new / "__init__.py")
    for number, package in enumerate((old, new)):
        (package / "release.py").write_text(f"number = {number}")
        os.utime(package / "release.py", (0, 0))
    for file in old.glob("*.py"):
        py_compile.compile(file)
    borrow_bytecode(environment)
    return new, environment


def test_a_shared_file_is_not_compiled_again(borrowed):
    assert [file.name.partition(".")[0] for file in (borrowed[0] / "__pycache__").iterdir()] == ["__init__"]


def test_each_environment_runs_its_own_code(borrowed):
    command = [borrowed[1].interpreter, "-c", "import library; print(library.number)"]
    assert subprocess.check_output(command, text=True) == "1\n"
