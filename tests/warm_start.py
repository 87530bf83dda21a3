"""Runs a command in a fork of a process that has imported dsroundtrip, which saves most of a second each time.

The fork has the command's own arguments, variables, folder and output, and exits as a new interpreter would.
"""

import atexit
import functools
import gc
import importlib
import os
import signal
import socket
import subprocess
import sys
import tempfile

from dsroundtrip.core import wire

# Python reads these as it starts, so a fork would miss a change to them.
AT_START = ("PYTHON", "LANG", "LC_")
MOST_SECONDS = 900


def can_run(variables):
    return at_start(variables) == at_start(_VARIABLES)


def run(arguments, folder, variables):
    """Its exit status, and what it printed."""
    ours, theirs = socket.socketpair()
    with theirs:
        wire.send_socket(_server(), theirs, [arguments, str(folder), variables])
    with ours, ours.makefile() as output:
        printed = output.read()
    return wire.receive(_server()), printed


def at_start(variables):
    return {name: value for name, value in variables.items() if name.startswith(AT_START)}


_VARIABLES = dict(os.environ)


@functools.cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, __file__, str(theirs.fileno())]
        server = subprocess.Popen(command, env=_VARIABLES, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
    atexit.register(lambda: (ours.close(), server.wait()))
    return ours


def _warm_up():
    import warm_workers
    from dsroundtrip.corpus import corpus, generate
    from dsroundtrip.expectations import catalogue
    from dsroundtrip_reports import page, record

    commands = [f"commands.{name}" for name in ("conformance", "bump", "sweep", "explore", "verify")]
    for name in ("cli.running", "engine.verifying.running", *commands):
        importlib.import_module(f"dsroundtrip.{name}")
    warm_workers.install()
    corpus.frozen_corpus()
    catalogue.entries()
    generate.start_hypothesis()
    page.render(record.Run("check"))
    gc.freeze()


def _serve(tests):
    """Returns only in a fork, with what that is to run."""
    while True:
        try:
            output, request = wire.receive_socket(tests)
        except EOFError:
            sys.exit()
        with output:
            if (child := os.fork()) == 0:
                tests.close()
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
                return request
        wire.send(tests, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    from dsroundtrip.cli import main

    _warm_up()
    arguments, folder, variables = _serve(socket.socket(fileno=int(sys.argv[1])))
    signal.alarm(MOST_SECONDS)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[1:], sys.path[0], tempfile.tempdir = arguments, folder, None
    main()
