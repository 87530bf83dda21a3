"""Calling uv, with the user's index settings and none of their others."""

import os
import subprocess
from collections.abc import Sequence

import uv

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import indexes
from dsroundtrip.runtime.environments.credentials import redact, redact_tokens, with_variables
from dsroundtrip_reports.scratch import Scratch


class UvError(DsroundtripError):
    """`said` is the part of the message that uv wrote."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


def run(arguments: Sequence[str], failure: str, stdin: str = "", in_files: str = "") -> str:
    """`in_files` is the text of any requirements files among the arguments."""
    variables = indexes.for_uv() | {"UV_NO_WRAP": "1"}  # A URL that is split over two lines could not be redacted.
    variables.pop("VIRTUAL_ENV", None)
    given = f"{stdin}\n{in_files}"
    addresses = " ".join([os.path.expandvars(given), *indexes.settings()])
    if redact_tokens(addresses) != addresses:  # uv's cache drops a URL's user info, but keeps the rest.
        variables["UV_NO_CACHE"] = "1"
    with Scratch() as scratch:
        settings = scratch / "uv.toml"
        settings.write_text(indexes.as_toml(indexes.from_files()), encoding="utf-8")
        command = [uv.find_uv_bin(), "--no-progress", "--color", "never", "--config-file", str(settings), *arguments]
        done = subprocess.run(command, input=stdin, env=variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = redact(with_variables(done.stderr.replace(str(settings), "your uv settings"), given)).strip()[-3000:]
        raise UvError(f"{redact(failure)}:\n{said}", said)
    return done.stdout
