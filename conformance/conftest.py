"""The conformance properties run on the libraries that are installed, or with `--cell NAME` on those of that cell.

A test imports no library under test: `assert_roundtrip` does that in its worker, where a crash is a result. So a test
file needs nothing more to run in a cell, which has no pytest and no Hypothesis. For that reason too, an adapter that a
test defines goes in a file of its own.
"""

import functools
import inspect
import sys
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import dsroundtrip
from dsroundtrip.adapters.libraries import TESTED, module_of
from dsroundtrip.commands.settings import default_matrix
from dsroundtrip.core.errors import DsroundtripError, unknown
from dsroundtrip.expectations.catalogue import any_holds
from dsroundtrip.runtime.environments.building import Environment, prepare
from dsroundtrip.runtime.processes.worker import Worker
from dsroundtrip_strategies._example import with_real_tensors

CELL = pytest.StashKey[Environment]()


def pytest_addoption(parser):
    parser.addoption("--cell", metavar="NAME", action="append", help="use the libraries of this cell of the matrix")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*packages): skip unless each is installed")
    config.addinivalue_line("markers", "fault(clause, reason): it must fail where this holds, as in `affected`")
    # The option is absent where pytest finds this file only while it collects.
    if names := config.getoption("cell", None):
        cell = config.stash[CELL] = prepared(names)
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        hide_host_libraries(cell, patch)
        send_calls_to(cell, patch)
        confine_workers_to(cell, patch)


def pytest_report_header(config):
    if cell := config.stash.get(CELL, None):
        names = (canonicalize_name(Requirement(text).name) for text in cell.spec.requirements)
        return f"cell {cell.name}: {', '.join(f'{name} {cell.packages[name]}' for name in names)}"
    return None


def pytest_collection_modifyitems(config, items):
    packages = installed(config)
    for item in items:
        if CELL in config.stash and not item.path.is_relative_to(Path(__file__).parent):
            raise pytest.UsageError(f"--cell is for the conformance properties, and {item.nodeid} is not one")
        needed = [name for mark in item.iter_markers("needs") for name in mark.args]
        if absent := [name for name in needed if canonicalize_name(name) not in packages]:
            item.add_marker(pytest.mark.skip(reason=f"not installed: {', '.join(absent)}"))
            continue
        for clause, reason in [mark.args for mark in item.iter_markers("fault")]:
            if any_holds([clause], packages):
                # Strict, so that a release that mends the fault is noticed too.
                item.add_marker(pytest.mark.xfail(reason=f"{clause}: {reason}", raises=AssertionError, strict=True))


def installed(config):
    if CELL in config.stash:
        return config.stash[CELL].packages
    found = [(package.name, package.version) for package in metadata.distributions()]
    return {canonicalize_name(name): version for name, version in reversed(found) if name}


def prepared(names):
    name, *others = names
    if others:
        raise pytest.UsageError("--cell takes one cell. For several, use `nox -s properties -- NAME NAME`.")
    cells = {cell.name: cell for cell in default_matrix().cells}
    try:
        if name not in cells:
            raise unknown("cell", name, cells)
        return prepare(cells[name], functools.partial(print, file=sys.stderr))
    except DsroundtripError as error:
        raise pytest.UsageError(str(error)) from None


def send_calls_to(cell, patch):
    """Each public function that takes `python=` gets the cell's, before any test file imports it."""
    for function in [getattr(dsroundtrip, name) for name in dsroundtrip.__all__]:
        if inspect.isfunction(function) and "python" in inspect.signature(function).parameters:
            replace(function, functools.partial(function, python=cell.interpreter), patch)
    # Tensors stay descriptions, from which the cell's torch builds them.
    replace(with_real_tensors, lambda value: value, patch)


def replace(function, other, patch):
    """Under each name that our modules have for it."""
    for module in [module for name, module in sys.modules.items() if name.startswith("dsroundtrip")]:
        for name in [name for name, value in vars(module).items() if value is function]:
            patch.setattr(module, name, other)


def confine_workers_to(cell, patch):
    """A call that missed the cell is an error, and no AssertionError, which a `fault` mark would expect."""
    start = Worker.__init__

    def start_in_cell(worker, environment, *arguments, **keywords):
        if environment.interpreter != cell.interpreter:
            raise DsroundtripError(f"this test would run on {environment.interpreter}, and not in the cell {cell.name}")
        # As a built environment, it is spared the host's PYTHONPATH, and uses the bytecode that it has.
        start(worker, cell, *arguments, **keywords)

    patch.setattr(Worker, "__init__", start_in_cell)


def hide_host_libraries(cell, patch):
    pinned = {Requirement(text).name for spec in default_matrix().cells for text in spec.requirements}
    # The lance cell names these only to share work, and pytest or its plug-ins may need them.
    modules = {module_of(name) for name in (*TESTED, *pinned - {"packaging", "requests"})}
    if loaded := sorted(modules & sys.modules.keys()):
        raise pytest.UsageError(f"--cell cannot keep the tests from {loaded[0]}, which a plug-in has imported already")
    patch.setattr(sys, "meta_path", [SkipOnImport(cell, modules), *sys.meta_path])


class SkipOnImport:
    """An import hook. It skips the test, or the file, that would get one of these modules from the host."""

    def __init__(self, cell, modules):
        self.cell, self.modules = cell, modules

    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self) if name in self.modules else None

    def create_module(self, spec):
        __tracebackhide__ = True
        reason = f"imports {spec.name} in pytest's own process, which is not in the cell {self.cell.name}"
        pytest.skip(reason, allow_module_level=True)

    def exec_module(self, module):
        """Never reached, but a loader must have it."""
