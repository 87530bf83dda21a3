"""`seal`: write down the hashes of a dataset's rows and files."""

import itertools
import os
import time
from pathlib import Path

from dsroundtrip.commands import needs
from dsroundtrip.commands.planning import RunOptions, chosen_cell
from dsroundtrip.commands.verify_sides import find_dataset, with_media_as_files, with_split
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.engine.record_parts import new_run
from dsroundtrip.engine.verifying.plan import VerifyPlan
from dsroundtrip.runtime.environments.building import prepare
from dsroundtrip.runtime.sources.readers import DEFAULT_DEADLINE, Readers, Setup
from dsroundtrip.runtime.sources.seals import SUFFIX, is_seal, seal_there
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip_reports.record import Run
from dsroundtrip_reports.scratch import Scratch

# With any other finding, some row has no hash.
_MAY_BE_MEANT = ("extra", "lost")


def run_seal(
    request: RunOptions, dataset: str, file: str, split: str | None, python: str | os.PathLike[str] | None
) -> Run:
    run, started = new_run(request.command, request.arguments), time.monotonic()
    if wrong := [name for name in request.allow if name not in _MAY_BE_MEANT]:
        raise DsroundtripError(
            f"--allow {wrong[0]}: seal takes only extra, for copied shards, and lost, for absent ones"
        )
    with _scratch_beside(file) as scratch:
        source, adapter, writers = find_dataset(dataset, (), split)
        source = with_media_as_files(with_split(split, [source])[0])
        needed = itertools.chain(source.requires, needs.for_contents(source))
        environment = prepare(chosen_cell(request, python, needed), request.progress.say)
        deadline = request.deadline or DEFAULT_DEADLINE
        plan = VerifyPlan(source, None, adapter, writers, None, False, request.allow, deadline, environment)
        with Readers(Setup.of(environment, [source], deadline)) as readers:
            # While the readers import their libraries.
            from dsroundtrip.engine.sealing.writing import write_seal

            write_seal(run, plan, file, split, readers, scratch, request.progress)
    run.seconds = round(time.monotonic() - started, 1)
    return run


def _scratch_beside(file: str) -> Scratch:
    """On the same disk, so that the seal can be put in place at one stroke. A refusal here costs no work."""
    if not is_seal(file):
        raise DsroundtripError(f"{file}: the name of a seal must end in {SUFFIX}, by which verify knows it")
    if is_remote(file):
        raise DsroundtripError(f"{file}: nothing is written to an object store. Name a local file, and upload that.")
    seal_there(file)
    folder = Path(file).expanduser().resolve().parent
    try:
        return Scratch(folder, is_hidden=True)
    except OSError as error:
        raise DsroundtripError(f"{file} cannot be written in {folder}: {error.strerror}") from None
