"""Runs a command, and answers its requests, in pytest's own process, where each library is imported only once.

Messages pass through `core.wire`, and each runner has a store's modules to itself. There is no deadline, a crash ends
pytest, and a runner shares the host's variables and folder. Any other cell but the toy's gets a real worker.
"""

import contextlib
import functools
import importlib
import io
import os
import shutil
import signal
import sys
import tempfile
import threading
import warnings
from pathlib import Path
from unittest import mock

from dsroundtrip import cli
from dsroundtrip.adapters.libraries import LIBRARIES
from dsroundtrip.core import wire
from dsroundtrip.runtime.processes import session_pool, worker
from dsroundtrip.runtime.processes.keeper import Stopped
from dsroundtrip.worker import processes
from dsroundtrip.worker.early_imports import ImportWatch
from dsroundtrip.worker.importing import named_by
from dsroundtrip.worker.protocol import Runner
from dsroundtrip.worker.reading import stores
from dsroundtrip.worker.runner import answer

# Names the folder of the cells that add only the toy library, and so can answer here too.
TOY_CELLS = "TESTS_TOY_CELLS"
_ROOT = Path(__file__).parents[1]
# All runners share the modules in these folders.
_SHARED = tuple(
    f"{folder}/"
    for folder in (sys.prefix, sys.base_prefix, _ROOT / "conformance", _ROOT / "strategies", _ROOT / "reports")
)
# It remembers the rows that its runner has opened.
_STATEFUL = "dsroundtrip.worker.reading.python_rows"
# The libraries that others import.
_IMPORTED_BY = {"torch": ["litdata"], "pyarrow": ["datasets", "pandas"], "pandas": ["datasets"]}
_SETTINGS = {
    name: value for one in LIBRARIES.values() for name, value in (one.variables | one.offline_variables).items()
}

# One request is answered at a time, since each swaps `sys.modules` and `sys.path`.
_turn = threading.Lock()
_thread = threading.local()
# Those of `assert_roundtrip`, apart from the ones that have real workers.
_warm_pools = {}


def library_variables(folder):
    """Libraries read these as they are imported. They keep them offline, and out of the user's caches."""
    return _SETTINGS | {name: f"{folder}/{name}" for one in LIBRARIES.values() for name in one.cache_variables}


def users_variables():
    """Without those that a command has to set for its workers."""
    return {name: value for name, value in os.environ.items() if name not in _SETTINGS}


def run_command(arguments, folder, variables):
    """Its exit status, and what it printed."""
    printed = io.BytesIO()
    _forget_files()
    stdout = _HostOutput(printed, "utf-8", "surrogateescape", write_through=True)
    stderr = _HostOutput(printed, "utf-8", "backslashreplace", write_through=True)
    with (
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, variables, clear=True),
        mock.patch.object(tempfile, "tempdir", None),
        mock.patch.multiple(sys, argv=["dsroundtrip", *arguments], stdout=stdout, stderr=stderr),
        _without_the_tests_modules(),
        _ending_pytest_on_ctrl_c(),
    ):
        status = cli.run()
    return status, printed.getvalue().decode()


@contextlib.contextmanager
def _without_the_tests_modules():
    """A user's module may have the name of one."""
    hidden = _take_own_modules(set(sys.modules))
    try:
        yield
    finally:
        sys.modules.update(hidden)


@contextlib.contextmanager
def _ending_pytest_on_ctrl_c():
    """The command takes it for its own, so pytest would go on to the next test."""
    pressed = threading.Event()

    def press(*_):
        pressed.set()
        raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGINT, press)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
    if pressed.is_set():
        raise KeyboardInterrupt


class _HostOutput(io.TextIOWrapper):
    def write(self, text):
        return len(text) if getattr(_thread, "is_runner", False) else super().write(text)

    def close(self):
        """A library's logger may keep it, and both streams share one buffer."""


def _forget_files():
    """Readers remember files by name, and a test may have changed them since its last command.

    A store's client remembers none, and is slow to make.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith(("dsroundtrip.adapters.", "dsroundtrip.worker.reading.")):
            for value in vars(module).values():
                if isinstance(value, functools._lru_cache_wrapper) and value is not stores._file_system:
                    value.cache_clear()
    for folder in list(sys.path_importer_cache):
        if not f"{folder}/".startswith(_SHARED):
            sys.path_importer_cache.pop(folder, None)


@contextlib.contextmanager
def runners():
    """Meanwhile, each new worker of this interpreter answers in this process."""
    with (
        mock.patch.object(worker, "start", _start),
        mock.patch.object(session_pool, "_warm", _warm_pools),
        mock.patch.object(processes, "has_children", lambda: False),  # Those of pytest are no store's.
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def _take_own_modules(names):
    """Removes those that runners do not share from `sys.modules`, and returns them."""
    return {name: sys.modules.pop(name) for name in names if name == _STATEFUL or _is_own(name)}


def _is_own(name):
    found = getattr(sys.modules.get(name), "__dict__", {})
    spec = found.get("__spec__")
    if spec is None or name == "__main__":
        return False
    if spec.has_location:
        return not spec.origin.startswith(_SHARED)
    folders = getattr(spec.submodule_search_locations, "_path", ())  # Those of a package with no `__init__.py`.
    return any(not folder.startswith(_SHARED) for folder in folders)


def _start(interpreter, folder, modules, variables):
    is_toy = TOY_CELLS in variables and interpreter.is_relative_to(variables[TOY_CELLS])
    if interpreter != Path(sys.executable) and not is_toy:
        return worker.ServerProcess(interpreter, folder, modules, variables)
    _forget_files()
    os.environ.update({name: variables[name] for name in _SETTINGS if name in variables})
    path = [entry for entry in sys.path if f"{entry}/".startswith(_SHARED)]
    if is_toy:
        path += map(str, interpreter.parents[1].glob("lib/*/site-packages"))
    return _Server(modules, path)


class _Server:
    memory = 0

    def __init__(self, modules, path):
        self._modules, self._path = modules, path

    def connect(self, folder, steps):
        return _Keeper(folder, [*self._modules, *(name for step in steps for name in step)], self._path)

    def ask_to_stop(self):
        pass

    def wait(self):
        pass


class _Keeper:
    def __init__(self, folder, preloaded, path):
        self._folder, self._preloaded, self._path = folder, preloaded, path
        self._runner = None

    @property
    def is_up(self):
        return self._runner is not None

    def start_runner(self, stopping):
        (self._folder / "w").mkdir(exist_ok=True)
        self._runner = Runner(self._folder, imports := _Imports(self._preloaded, self._path))
        with _as_runner(imports):
            for name in self._preloaded:
                with contextlib.suppress(Exception):  # As in a worker: the adapter meets the error again.
                    importlib.import_module(name)

    def exchange(self, message, seconds, stopping):
        with _as_runner(self._runner.imports):
            if stopping.is_set():
                raise Stopped
            reply = wire.pack(answer(wire.unpack(message), self._runner))
        return wire.unpack(reply)

    def end_runner(self):
        if self._runner is not None:
            self._runner.stage.close()
            self._runner = None
            shutil.rmtree(self._folder / "w", ignore_errors=True)

    close = end_runner


class _Imports(ImportWatch):
    """What one runner has imported. It never stops at a library, which it has no worker to inherit from."""

    def __init__(self, preloaded, path):
        super().__init__(worker.SETUPS)
        self._preloaded = preloaded
        self.modules = {}
        self.path = list(path)
        # Such a cell may pin another numpy than the one that runs.
        self._is_toy = not f"{path[-1]}/".startswith(_SHARED)
        # The names in `sys.modules` that are not this runner's.
        self.others = set()

    def watching(self, watched):
        return contextlib.nullcontext()

    def has_seen_change(self):
        return False

    def has_imported(self, module):
        """Judged by the runner's own code, so that the answer does not depend on which tests ran before."""
        names = [*self._preloaded, *filter(_is_own, sys.modules.keys() - self.others)]
        code = [sys.modules[name] for name in names if name in sys.modules]
        if module == "numpy":
            return not self._is_toy
        return bool(named_by(code, [module, *_IMPORTED_BY.get(module, ())])) and module in sys.modules


@contextlib.contextmanager
def _as_runner(imports):
    with _turn:
        path, writes_no_bytecode, folder = sys.path, sys.dont_write_bytecode, os.getcwd()
        imports.others = set(sys.modules)
        sys.modules.update(imports.modules)
        sys.path, _thread.is_runner = imports.path, True
        sys.meta_path = [imports, *sys.meta_path]
        try:
            yield
        finally:
            sys.meta_path = [finder for finder in sys.meta_path if finder is not imports]
            imports.modules = _take_own_modules(set(sys.modules) - imports.others)
            sys.path, sys.dont_write_bytecode, _thread.is_runner = path, writes_no_bytecode, False
            os.chdir(folder)
