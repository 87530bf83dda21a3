"""Notes which Python functions run during a case, so that a store is blamed only on what it really calls."""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
import threading
from collections.abc import Iterator
from types import FrameType


@contextlib.contextmanager
def noting_calls(file: str) -> Iterator[None]:
    """Appends `MODULE.FUNCTION` to the file at each first call, so that a crash loses none and a fork adds its own.

    A compiled function cannot be seen to run, so each name that a called function uses is noted too, as `.NAME`.
    """
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND)
    seen: set[tuple[str, str]] = set()
    used: set[str] = set()
    is_open = True

    def note(frame: FrameType, event: str, argument: object) -> None:
        code = frame.f_code
        if (code.co_filename, code.co_name) in seen:
            return
        seen.add((code.co_filename, code.co_name))
        # The body of a module or class runs on import, which is no use of it.
        if not (is_open and code.co_flags & inspect.CO_OPTIMIZED):
            return
        lines = [f"{frame.f_globals.get('__name__')}.{code.co_name}\n"] if code.co_name.isidentifier() else []
        lines += [f".{name}\n" for name in code.co_names if name not in used]
        used.update(code.co_names)
        os.write(descriptor, "".join(lines).encode(errors="replace"))

    earlier = sys.gettrace()
    threading.settrace(note)
    sys.settrace(note)
    try:
        yield
    finally:
        sys.settrace(earlier)
        threading.settrace(earlier)
        is_open = False  # A thread that the store started keeps its trace function.
        os.close(descriptor)
