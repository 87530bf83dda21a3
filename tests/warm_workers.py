"""Starts a worker of the tests' own interpreter as a fork of a process that has imported numpy, or torch too.

That saves 0.2 to 2 s for each. The fork has the worker's own variables and folder, and imports all else itself.
Workers of other interpreters, and those of commands that start a new interpreter, start as a user's do.
"""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from dsroundtrip.cell import wire
from dsroundtrip.environments.building import CellSpec, Environment
from dsroundtrip.pool import worker
from warm_start import at_start

# The folder of the servers' sockets. Where it is not set, no worker is forked.
VARIABLE = "TESTS_WARM_WORKERS"
# A worker that imports one of these gets torch too.
WITH_TORCH = {"torch", "litdata", "dsroundtrip.adapters.litdata.chunks"}
SERVER = """
import gc, importlib, os, signal, socket, sys, tempfile
gc.disable()
from dsroundtrip.cell import wire, worker
importlib.import_module(sys.argv[2])
listener = socket.socket(fileno=int(sys.argv[1]))
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
while True:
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
worker.main(channel.detach(), folder, *arguments)
"""
_start_anew = worker.start
_VARIABLES = worker.cell_variables(Environment(CellSpec(""), Path(sys.executable), "", {}), Path(tempfile.gettempdir()))


class Fork:
    """As much of a `subprocess.Popen` as a worker uses. The other end of `line` closes when the process ends."""

    def __init__(self, line):
        self.pid, self._line = wire.receive(line), line

    def terminate(self, number=signal.SIGTERM):
        with contextlib.suppress(ProcessLookupError):
            if not self._ends_within(0):
                os.kill(self.pid, number)

    def kill(self):
        self.terminate(signal.SIGKILL)

    def wait(self, timeout=None):
        if not self._ends_within(timeout):
            raise subprocess.TimeoutExpired("worker", timeout)
        self._line.close()

    def _ends_within(self, seconds):
        return self._line.fileno() < 0 or select.select([self._line], [], [], seconds)[0]


def start(interpreter, channel, folder, arguments, variables):
    is_alike = interpreter == Path(sys.executable) and at_start(variables) == at_start(_VARIABLES)
    if not is_alike or VARIABLE not in variables:
        return _start_anew(interpreter, channel, folder, arguments, variables)
    line = socket.socket(socket.AF_UNIX)
    line.connect(f"{variables[VARIABLE]}/{'numpy' if WITH_TORCH.isdisjoint(arguments[0]) else 'torch'}")
    wire.send_socket(line, channel, [str(folder), arguments, variables])
    return Fork(line)


def install():
    worker.start = start


@contextlib.contextmanager
def serving():
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        for module in ("numpy", "torch"):
            with socket.create_server(f"{folder}/{module}", family=socket.AF_UNIX) as listener:
                command = [sys.executable, "-c", SERVER, str(listener.fileno()), module]
                options = {"env": _VARIABLES, "cwd": folder, "stdin": subprocess.DEVNULL}
                server = stack.enter_context(subprocess.Popen(command, pass_fds=[listener.fileno()], **options))
            stack.callback(server.kill)
        install()
        os.environ[VARIABLE] = folder
        stack.callback(os.environ.pop, VARIABLE)
        yield
