"""What the host asks of a runner about object stores."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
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
        wanted, folders = set(self.urls), {url.rpartition("/")[0] for url in self.urls}
        around = os.path.commonprefix(list(self.urls)).rpartition("/")[0]  # noqa: RUF071 (commonpath joins the slashes)
        if len(wanted) <= _MOST_ASKED_SINGLY or not files.is_remote(around):
            return {file: entry for url in self.urls for file, entry in files.walk(url).items()}
        # What else lies below them may be huge. A name that ends in a slash cannot be listed.
        if len(folders) <= _MOST_ASKED_SINGLY and not any(folder.endswith("/") for folder in folders):
            return {file: entry for folder in folders for file, entry in _wanted_in(folder, wanted)}
        return {file: entry for file, entry in files.walk(around).items() if _is_within(file, wanted)}


def _wanted_in(folder: str, wanted: set[str]) -> Iterator[tuple[str, files.Entry]]:
    with contextlib.suppress(FileNotFoundError):
        for name, entry in files.children(folder).items():
            if (url := f"{folder}/{name}") in wanted:
                # Some tools store an empty object under a folder's name.
                yield from [(url, entry)] if entry and entry.size else files.walk(url).items()


def _is_within(url: str, wanted: set[str]) -> bool:
    while url and url not in wanted:
        url = url.rpartition("/")[0]
    return bool(url)
