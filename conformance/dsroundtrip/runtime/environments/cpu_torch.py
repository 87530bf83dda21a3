"""Taking the CPU build of torch by default. The ordinary one brings several GB of CUDA packages that nothing uses.

As a program, it installs its arguments in the running environment, as those of a cell are installed.
"""

import re
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from dsroundtrip.adapters.libraries import EXCLUDED
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import indexes, pythons, uv
from dsroundtrip_reports.scratch import Scratch

T = TypeVar("T")

# So that a run waits for that index once, and not for each cell.
_unreachable = threading.Event()


def preferring_cpu(attempt: Callable[[Sequence[str]], T], say: Callable[[str], None]) -> T:
    """`attempt` passes the options that it is given to uv, which asks that index only for torch and its kin."""
    if indexes.are_set() or _unreachable.is_set():
        return attempt([])
    try:
        return attempt(["--torch-backend", "cpu"])
    except uv.UvError as error:
        if re.search(r"Failed to (fetch|download).*torch", error.said):
            _unreachable.set()
            say("The index of the CPU torch cannot be reached, so the ordinary index is used.")
        elif re.search(
            r"No solution(?s:.*)(no versions? of torch|torch\w* was not found|torch.* no wheels)", error.said
        ):
            if pythons.is_too_new(error):
                raise
            say("The index of the CPU torch does not offer what is needed, so the ordinary index is used.")
        else:
            raise
    return attempt([])


def install(arguments: Sequence[str]) -> None:
    with Scratch() as scratch:
        excluded = scratch / "excluded.txt"
        excluded.write_text("\n".join(EXCLUDED))
        command = ["pip", "install", "--python", sys.executable, "--excludes", str(excluded), *arguments]
        failure = f"{' '.join(arguments)} cannot be installed"
        preferring_cpu(lambda options: uv.run([*command, *options], failure), lambda text: print(text, flush=True))


if __name__ == "__main__":
    try:
        install(sys.argv[1:])
    except DsroundtripError as failed:
        sys.exit(f"Error: {failed}")
