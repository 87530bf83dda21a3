"""Where the commands print."""

import os
import sys

from rich.console import Console


def console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    is_plain = not stream.isatty() or bool(os.environ.get("NO_COLOR"))
    width = None if stream.isatty() else 120
    return Console(stderr=stderr, highlight=False, markup=False, width=width, force_terminal=not is_plain)
