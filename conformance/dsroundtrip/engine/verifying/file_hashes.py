"""The hashes of whole files, which the readers take side by side."""

import functools
from collections.abc import Sequence

from dsroundtrip.runtime.processes.connection import Died, RunnerConnection
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.runtime.sources.sides import ask
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip.worker.verifying.stored_files import HashFiles

_REQUESTS_PER_READER = 8
_MOST_FILES_IN_A_REQUEST = 256


def hash_files(
    readers: Readers, files: Sequence[str], deadline: float, glimpses: bool = False
) -> dict[str, str | Unreadable]:
    size = min(len(files) // (_REQUESTS_PER_READER * readers.width) + 1, _MOST_FILES_IN_A_REQUEST)
    requests = [HashFiles(deadline, files[start : start + size], glimpses) for start in range(0, len(files), size)]
    answers = readers.do_all([functools.partial(_hashes, request) for request in requests])
    if readers.is_interrupted:
        raise KeyboardInterrupt
    return dict(zip(files, (found for answer in answers for found in answer), strict=True))


def _hashes(request: HashFiles, connection: RunnerConnection) -> list[str | Unreadable]:
    try:
        return ask(request, connection)
    except Died as death:
        return [Unreadable("skipped", str(death), f"{file}: reading ended with {death}") for file in request.files]
