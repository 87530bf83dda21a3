"""What the host asks of a runner about object stores."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from dsroundtrip.worker.protocol import Request, Runner
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.stores import Access

# For more, one listing of the folder around them takes fewer requests.
_MOST_ASKED_SINGLY = 8


@dataclass(frozen=True)
class SetPatience(Request[None]):
    """For how many seconds a call that fails is tried again."""

    seconds: float

    def answer(self, runner: Runner) -> None:
        runner.state(Access).patience = self.seconds


@dataclass(frozen=True)
class ListVersions(Request[dict[str, files.Entry]]):
    """Of these files, and of all files below these folders."""

    urls: Sequence[str]

    def answer(self, runner: Runner) -> dict[str, files.Entry]:
        around = os.path.commonprefix(list(self.urls)).rpartition("/")[0]  # noqa: RUF071 (commonpath joins the slashes)
        if len(self.urls) <= _MOST_ASKED_SINGLY or not files.is_remote(around):
            return {file: entry for url in self.urls for file, entry in files.walk(url).items()}
        wanted = set(self.urls)
        listed = files.walk(around)
        return {file: entry for file, entry in listed.items() if _is_within(file, wanted)}


def _is_within(url: str, wanted: set[str]) -> bool:
    while url and url not in wanted:
        url = url.rpartition("/")[0]
    return bool(url)
