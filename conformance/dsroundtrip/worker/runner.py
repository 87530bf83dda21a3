"""A runner: answers the host's requests, one at a time. `worker/protocol.py` says what a request is."""

from __future__ import annotations

import os
import socket
import traceback
import warnings
from pathlib import Path

from dsroundtrip.core import wire
from dsroundtrip.worker.early_imports import ImportWatch
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.protocol import Failure, Request, Runner
from dsroundtrip.worker.reading.stores import Access, Unreachable

# The modules that define requests. Imported here, they are loaded once, and every forked runner has them.
# isort: split
from dsroundtrip.worker import queries, run_case  # noqa: F401
from dsroundtrip.worker.auditing import requests  # noqa: F401
from dsroundtrip.worker.reading import store_requests  # noqa: F401
from dsroundtrip.worker.verifying import inspection, steps  # noqa: F401


def serve(channel: socket.socket, folder: Path, watch: ImportWatch) -> None:
    warnings.simplefilter("ignore")
    runner, pid = Runner(folder, watch), os.getpid()
    wire.send(channel, pid)
    while True:
        try:
            request: Request[object] = wire.receive(channel)
        except (EOFError, OSError):
            return
        reply = answer(request, runner)
        if os.getpid() != pid:  # The store forked, and its child came back here.
            return
        wire.send(channel, reply)


def answer(request: Request[object], runner: Runner) -> object:
    access = runner.state(Access)
    with access.in_use():
        reply = _reply(request, runner)
    return Failure(access.outage) if access.outage else reply


def _reply(request: Request[object], runner: Runner) -> object:
    try:
        return request.answer(runner)
    except (SetupError, Unreachable) as error:
        return Failure(str(error))
    except MemoryError:
        return Failure("a worker ran out of memory, which says nothing of the data. Give it more")
    except OSError as error:
        return Failure(f"a worker cannot use its folder: {error}")
    except Exception:
        return Failure(f"dsroundtrip itself failed in a worker; please report this:\n{traceback.format_exc()}")
