"""Starts a worker as a fork of a server that has imported numpy, or torch too. That saves 0.2 to 2 s for each.

The fork has the worker's own variables and folder, and imports all else itself. Only the tests' own interpreter and
those of the toy releases have servers. A command that starts a new interpreter starts its workers as a user's does.
"""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import dsroundtrip
from dsroundtrip.core import wire
from dsroundtrip.core.model import digest
from dsroundtrip.runtime.environments.building import CellSpec, Environment
from dsroundtrip.runtime.processes import worker
from warm_start import at_start

# The folder of the servers' sockets. Where it is not set, no worker is forked.
VARIABLE = "TESTS_WARM_WORKERS"
# The folder of the other interpreters that have servers.
ALSO_IN = "TESTS_WARM_INTERPRETERS"
# A worker that imports one of these gets torch too.
WITH_TORCH = {"torch", "litdata", "dsroundtrip.adapters.litdata.chunks"}
SERVER = """
import gc, importlib, os, select, signal, socket, sys, tempfile
gc.disable()
sys.path[0] = os.getcwd()
from dsroundtrip.core import wire
from dsroundtrip.worker.main import main
importlib.import_module(sys.argv[2])
listener = socket.socket(fileno=int(sys.argv[1]))
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
while True:
    while not select.select([listener], [], [], 1)[0]:
        os.path.exists("tests") or os._exit(0)
    caller = listener.accept()[0]
    channel, (folder, arguments, variables) = wire.receive_socket(caller)
    if os.fork() == 0:
        break
    caller.close(), channel.close()
wire.send(caller, os.getpid())
os.register_at_fork(after_in_child=caller.close)
listener.close()
signal.signal(signal.SIGCHLD, signal.SIG_DFL)
os.setsid()
os.chdir(folder)
with open("output", "ab") as output:
    os.dup2(output.fileno(), 1), os.dup2(output.fileno(), 2)
os.environ.clear()
os.environ.update(variables)
sys.path[0], tempfile.tempdir = folder + "/path", None
main(channel.detach(), folder, *arguments)
"""
_start_anew, _servers, _lock = worker.start, [], threading.Lock()
_VARIABLES = worker.cell_variables(Environment(CellSpec(""), Path(sys.executable), "", {}), Path(tempfile.gettempdir()))


class Fork:
    """As much of a `subprocess.Popen` as a worker uses. The other end of `connection` closes when the process ends."""

    def __init__(self, connection):
        self.pid, self._connection = wire.receive(connection), connection

    def terminate(self, number=signal.SIGTERM):
        with contextlib.suppress(ProcessLookupError):
            if not self._ends_within(0):
                os.kill(self.pid, number)

    def kill(self):
        self.terminate(signal.SIGKILL)

    def wait(self, timeout=None):
        if not self._ends_within(timeout):
            raise subprocess.TimeoutExpired("worker", timeout)
        self._connection.close()

    def _ends_within(self, seconds):
        return self._connection.fileno() < 0 or select.select([self._connection], [], [], seconds)[0]


def start(interpreter, channel, folder, arguments, variables):
    has_server = interpreter == Path(sys.executable) or interpreter.is_relative_to(variables.get(ALSO_IN, folder))
    if VARIABLE not in variables or not has_server or at_start(variables) != at_start(_VARIABLES):
        return _start_anew(interpreter, channel, folder, arguments, variables)
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(
        _address(variables[VARIABLE], interpreter, "numpy" if WITH_TORCH.isdisjoint(arguments[0]) else "torch")
    )
    wire.send_socket(connection, channel, [str(folder), arguments, variables])
    return Fork(connection)


def _address(folder, interpreter, module):
    """The first to ask starts the server, which then outlives that command."""
    address = f"{folder}/{digest([str(interpreter), module], 8)}"
    with _lock:
        if not os.path.exists(address):
            with socket.create_server(address, family=socket.AF_UNIX) as listener:
                command = [interpreter, "-c", SERVER, str(listener.fileno()), module]
                quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
                _servers.append(
                    subprocess.Popen(command, cwd=folder, env=_VARIABLES, pass_fds=[listener.fileno()], **quiet)
                )
    return address


def install():
    worker.start = start


@contextlib.contextmanager
def serving():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "dsroundtrip").symlink_to(Path(dsroundtrip.__file__).parent)
        Path(folder, "tests").symlink_to(f"/proc/{os.getpid()}")  # The servers end once this leads nowhere.
        install()
        os.environ[VARIABLE] = folder
        yield
        del os.environ[VARIABLE]
