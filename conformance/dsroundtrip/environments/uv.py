"""Calling uv, with the user's index settings."""

import os
import subprocess
from collections.abc import Sequence

import uv

from dsroundtrip.environments import indexes
from dsroundtrip.environments.credentials import redact, redact_queries
from dsroundtrip.errors import DsroundtripError


def run(arguments: Sequence[str], failure: str, stdin: str = "") -> str:
    variables = indexes.for_uv() | {"UV_NO_WRAP": "1"}  # A URL that is split over two lines could not be redacted.
    variables.pop("VIRTUAL_ENV", None)
    addresses = " ".join([os.path.expandvars(stdin), *indexes.settings()])
    if redact_queries(addresses) != addresses:  # uv's cache drops a URL's user info, but keeps its query.
        variables["UV_NO_CACHE"] = "1"
    command = [uv.find_uv_bin(), "--no-progress", "--color", "never", *arguments]
    done = subprocess.run(command, input=stdin, env=variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise DsroundtripError(f"{redact(failure)}:\n{redact(done.stderr).strip()[-3000:]}")
    return done.stdout
