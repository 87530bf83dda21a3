"""Checking cases and reading datasets share these rules for order, failure and Ctrl-C."""

import contextlib
import signal
import threading
from concurrent.futures import CancelledError

import pytest

from dsroundtrip.runtime.processes.connection import Stopped
from dsroundtrip.runtime.processes.executor import Executor, Threads, has_result


@pytest.fixture
def stopping():
    return threading.Event()


@pytest.fixture
def executor(stopping):
    with contextlib.closing(Executor(Threads(1, stopping), stopping)) as executor:
        yield executor


def results(executor, waiting=lambda: None):
    return [future.result() for future in executor.completed(waiting) if has_result(future)]


def test_a_thread_starts_where_most_is_left_and_keeps_to_that_group(executor):
    for name in ("a1", "b1", "a2", "b2", "b3"):
        executor.submit(lambda name=name: name, name[0])
    assert results(executor) == ["b1", "b2", "b3", "a1", "a2"]


def test_a_failure_drops_the_rest_and_is_raised(executor):
    executor.submit(lambda: 1 / 0, "a")
    later = executor.submit(lambda: 1, "a")
    with pytest.raises(ZeroDivisionError):
        results(executor)
    assert later.cancelled() and not executor.interrupted


def test_work_that_the_backend_drops_is_a_failure(executor):
    executor.submit(lambda: 1, "a").cancel()
    with pytest.raises(CancelledError):
        results(executor)


def own_handler(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("handler", [signal.default_int_handler, own_handler])
@pytest.mark.parametrize("has_part", [True, False])
def test_ctrl_c_keeps_the_results_so_far(executor, stopping, handler, has_part):
    has_begun = threading.Event()

    def slow():
        has_begun.set()
        stopping.wait(60)
        if has_part:
            return "part"
        raise Stopped

    def press():
        if has_begun.is_set() and not stopping.is_set():
            signal.raise_signal(signal.SIGINT)

    for work in (lambda: "whole", slow, lambda: "never"):
        executor.submit(work, "a")
    before = signal.signal(signal.SIGINT, handler)
    try:
        assert results(executor, press) == (["whole", "part"] if has_part else ["whole"])
        assert executor.interrupted and signal.getsignal(signal.SIGINT) is handler
    finally:
        signal.signal(signal.SIGINT, before)
