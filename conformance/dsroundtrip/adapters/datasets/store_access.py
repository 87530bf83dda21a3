"""Lets `load_dataset` stream a remote file through our access, with its retries.

By itself, datasets 5.2.0 cannot open a compressed file on S3: it hands the client an option that is meant for HTTP.
"""

from __future__ import annotations

from typing import BinaryIO, TypedDict

import fsspec

from dsroundtrip.worker.reading import files

_PROTOCOL = "store"


class _Info(TypedDict):
    name: str
    size: int
    type: str


def for_datasets(location: str) -> str:
    """s3://bucket/key becomes store://s3/bucket/key."""
    return f"{_PROTOCOL}://{location.replace('://', '/', 1)}" if files.is_remote(location) else location


class _Stores(fsspec.AbstractFileSystem):  # type: ignore[misc]
    protocol = _PROTOCOL

    def _url(self, path: str) -> str:
        return str(self._strip_protocol(path)).replace("/", "://", 1)

    def info(self, path: str, **_: object) -> _Info:
        try:
            return _Info(name=self._strip_protocol(path), size=files.size_of(self._url(path)), type="file")
        except IsADirectoryError:
            return _Info(name=self._strip_protocol(path), size=0, type="directory")

    def ls(self, path: str, detail: bool = True, **_: object) -> list[_Info] | list[str]:
        folder = self._strip_protocol(path)
        found = [
            _Info(name=f"{folder}/{name}", size=entry.size if entry else 0, type="file" if entry else "directory")
            for name, entry in files.children(self._url(path)).items()
        ]
        return found if detail else [one["name"] for one in found]

    def _open(self, path: str, mode: str = "rb", **_: object) -> BinaryIO:
        return files.open_binary(self._url(path))


fsspec.register_implementation(_PROTOCOL, _Stores, clobber=True)
