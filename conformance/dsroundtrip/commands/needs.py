"""The packages that an environment must have for what the user named: families, routes and samples.

All come from this file or a `library.toml`. The name of a user's import is never taken for that of a package.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsroundtrip.adapters.libraries import LIBRARIES, Library, module_of
from dsroundtrip.adapters.users_code import UsersCode
from dsroundtrip.core.model import Case, SamplesCase
from dsroundtrip.core.values.structure import holds
from dsroundtrip.core.values.tagged import Node
from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.engine.checking.selection import selects
from dsroundtrip.runtime.sources.formats import DESCRIBED
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.locating.listing import fresh_listing
from dsroundtrip.runtime.sources.locating.markers import markers_in, text_of
from dsroundtrip.runtime.sources.locating.paths import as_path
from dsroundtrip.worker.reading.files import is_remote

_FOOTER_BYTES = 16


def for_families(families: Sequence[str]) -> Iterator[str]:
    for example in frozen_corpus(families):
        yield from for_case(example.cases[0])


def for_case(case: Case) -> Iterator[str]:
    yield from for_rows(case.given_rows)
    if isinstance(case, SamplesCase) and "schema" in case.settings:
        yield "pyarrow"


def for_rows(rows: Sequence[Node]) -> Iterator[str]:
    if holds(rows, "tensor"):
        yield "torch"
    if holds(rows, "built"):
        yield "pillow"


def for_routes(routes: Sequence[str], library: Library) -> Iterator[str]:
    for package, patterns in library.route_needs.items():
        if any(selects(patterns, route) for route in routes):
            yield package


def for_contents(source: Source) -> Iterator[str]:
    """For the values in its rows. `source.requires` is what opens its files."""
    if source.format is DESCRIBED:
        with open(source.paths[0]) as lines:
            for line in lines:
                yield from for_rows([json.loads(line)])
    elif source.is_code and "source" in source.options:
        imported = UsersCode(source.options["source"]).outside_modules
        known = (package for library in LIBRARIES.values() for package in (library.name, *library.uses))
        yield from (package for package in known if module_of(package) in imported)
    for library in (LIBRARIES[name] for name in source.format.requires if name in LIBRARIES):
        if library.read_needs and source.format.pieces and any(map(is_remote, source.paths)):
            yield from library.read_needs  # To look at each piece would take a request.
        elif library.read_needs:
            with fresh_listing():
                text = "\n".join(_descriptions(source))
            yield from (package for package, pattern in library.read_needs.items() if re.search(pattern, text))


def _descriptions(source: Source) -> Iterator[str]:
    """What a stored folder says about itself: its marker files, and the end of each piece."""
    for folder in map(as_path, source.paths if source.format.markers else ()):
        try:
            yield from map(text_of, markers_in(folder, source.format))
            if source.format.pieces:
                yield from map(_footer, folder.glob(source.format.pieces))
        except OSError:  # Reading its rows will say what is wrong.
            continue


def _footer(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _FOOTER_BYTES, 0))
        return stream.read().decode("latin-1")
