"""The rows that `check` runs, from any source, in one pass."""

import contextlib
import os
from collections.abc import Callable

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.model import FILE_FORMATS, OwnFiles
from dsroundtrip.core.module_source import ModuleSource
from dsroundtrip.core.values.structure import holds
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection
from dsroundtrip.runtime.sources.formats import JSON, JSON_LINES
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers, Setup, shortened_paths
from dsroundtrip.runtime.sources.sides import ask
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip.worker.reading.picking import MOST_BYTES, Picked
from dsroundtrip.worker.reading.text_files import ZSTD
from dsroundtrip.worker.verifying.inspection import PickSamples

_SECONDS = 600


class SampleLoader(contextlib.ExitStack):
    """Sources that need the same libraries share a worker, and each is read in a new process of it."""

    def __init__(self, environment: Environment, say: Callable[[str], None]) -> None:
        super().__init__()
        self._environment, self._say = environment, say
        self._readers: dict[tuple[object, ...], Readers] = {}

    def load(self, source: Source) -> tuple[Picked, list[ModuleSource]]:
        """Also the modules that define their classes."""
        is_large = sum(os.path.getsize(path) for path in source.paths if os.path.isfile(path)) > MOST_BYTES
        inspection = PickSamples(_SECONDS, source.format.reader, source.paths, source.options, is_large)
        needs_a_cell = source.is_code or bool(source.requires) or any(map(is_remote, source.paths))
        setup = Setup.of(self._environment, [source])
        if needs_a_cell or is_large:
            self._say(f"Loading {source.name}")
        try:
            if source.gaps:
                raise SetupError(source.gaps[0])
            picked = self._in_cell(setup, source, inspection) if needs_a_cell else inspection.inspect(lambda *_: None)
        except (DsroundtripError, SetupError, Died) as error:
            cause = f"loading ended in {error}" if isinstance(error, Died) else shortened_paths(str(error))
            raise DsroundtripError(cause if cause.startswith(source.name) else f"{source.name}: {cause}") from None
        return picked, [source.options["source"]] if source.is_code and holds(picked.rows, "pickle") else []

    def _in_cell(self, setup: Setup, source: Source, inspection: PickSamples) -> Picked:
        def read(connection: RunnerConnection) -> Picked:
            connection.restart()
            return ask(inspection, connection)

        if (key := (setup.is_sealed, setup.patience, setup.reads_the_hub, *setup.modules)) not in self._readers:
            self._readers[key] = self.enter_context(Readers(setup))
        readers = self._readers[key]
        readers.note_versions(source)
        picked = readers.do(read)
        readers.require_same_versions()
        return picked


def own_files(source: Source, picked: Picked) -> OwnFiles | None:
    """For the routes that load a file. None where no such route takes this format."""
    name = (JSON_LINES if source.format is JSON else source.format).name  # Loaders of the one also take the other.
    # A loader may need a package for zstd that the cell lacks, which would say nothing about the rows.
    # It is offline, too.
    is_hard = any(path.lower().endswith(ZSTD) or is_remote(path) for path in source.paths)
    is_loadable = picked.numbers is None and not is_hard
    return OwnFiles(name, source.paths if is_loadable else (), picked.rows) if name in FILE_FORMATS else None
