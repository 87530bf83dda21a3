"""The Python that an environment is built on."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from packaging.markers import Marker
from packaging.tags import Tag, compatible_tags, cpython_tags

from dsroundtrip.runtime.environments import uv
from dsroundtrip_reports.scratch import Scratch

HOST = "{}.{}".format(*sys.version_info)
# The one that dsroundtrip is tested with.
USUAL = "3.11"


def find(version: str | None, say: Callable[[str], None]) -> str:
    """None is the host's. One that the machine lacks comes from uv."""
    if version in (None, HOST):
        return os.path.realpath(sys.executable)
    # uv sees only pyenv's shims, which refuse a version that is not the active one.
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    for found in sorted(pyenv.glob(f"{version}.*/bin/python")):
        return str(found)
    command = ["python", "find", "--no-project", "--system", str(version)]
    missing = f"Python {version} is needed, and uv cannot provide it. Install it, and put it on the PATH"
    try:
        return uv.run(command, missing).strip()
    except uv.UvError:
        say(f"Python {version} is not on this machine, so uv downloads it.")
    # Not `uv python install`, which would override a user's wish that nothing be downloaded unasked.
    with Scratch() as scratch:
        uv.run(["venv", "--no-project", "--python", str(version), str(scratch / "venv")], missing)
    return uv.run(command, missing).strip()


def holds(marker: Marker | None, version: str | None) -> bool:
    """On this machine, with that Python. Of one that is not the host's, a late release is assumed."""
    other = {} if version in (None, HOST) else {"python_version": f"{version}", "python_full_version": f"{version}.99"}
    return marker is None or marker.evaluate(other)


def tags(version: str | None) -> list[Tag]:
    """Of the wheels that fit this machine and that Python, best first."""
    major, minor = map(int, (version or HOST).split(".")[:2])
    return [*cpython_tags((major, minor)), *compatible_tags((major, minor), f"cp{major}{minor}")]


def is_too_new(error: uv.UvError) -> bool:
    """Whether torch failed for lack of a wheel for this Python."""
    return any("torch" in line and "matching Python" in line for line in error.said.splitlines())
