"""Calling uv and pip, with the index settings of either."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence

import uv
from packaging.version import InvalidVersion, Version

from dsroundtrip.errors import DsroundtripError

# uv does not read pip's variables, nor pip uv's.
_PIP_TO_UV = {
    "PIP_FIND_LINKS": "UV_FIND_LINKS",
    "PIP_INDEX_URL": "UV_INDEX_URL",
    "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
}
_UV_TO_PIP = {uv_name: pip_name for pip_name, uv_name in _PIP_TO_UV.items()}
_UV_TO_PIP |= {"UV_DEFAULT_INDEX": "PIP_INDEX_URL", "UV_INDEX": "PIP_EXTRA_INDEX_URL"}


def _handed_over(names: dict[str, str]) -> dict[str, str]:
    variables = dict(os.environ)
    for source, target in names.items():
        if os.environ.get(source):
            value = os.environ[source]
            if source.endswith("FIND_LINKS"):  # uv separates these with commas, and pip with spaces.
                separator = "," if target.startswith("UV") else " "
                places = re.split(r"[,\s]+", f"{value} {os.environ.get(target, '')}".strip())
                variables[target] = separator.join(dict.fromkeys(places))
            else:
                variables.setdefault(target, value)
    return variables


def index_settings() -> list[str]:
    """What, beside the requirements, decides a resolution."""
    variables = _handed_over(_PIP_TO_UV)
    return [variables.get(name, "") for name in (*_UV_TO_PIP, "UV_TORCH_BACKEND")]


def run(arguments: Sequence[str], failure: str, stdin: str = "") -> str:
    variables = _handed_over(_PIP_TO_UV)
    variables.pop("VIRTUAL_ENV", None)
    command = [uv.find_uv_bin(), "--no-progress", "--color", "never", *arguments]
    done = subprocess.run(command, input=stdin, env=variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise DsroundtripError(f"{failure}:\n{done.stderr.strip()[-3000:]}")
    return done.stdout


def releases(package: str) -> list[Version]:
    """Every release on the user's index, oldest first, whether or not it can be installed here."""
    command = [sys.executable, "-m", "pip", "index", "versions", "--ignore-requires-python", package]
    variables = _handed_over(_UV_TO_PIP) | {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_QUIET": "0"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    listed = re.search(r"^Available versions: (.+)$", done.stdout, re.MULTILINE)
    if listed is None:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise DsroundtripError(f"the package index lists no release of {package!r}: {last_line}")
    versions = set()
    for text in listed[1].split(", "):
        try:
            versions.add(Version(Version(text).public))
        except InvalidVersion:
            continue
    return sorted(versions)
