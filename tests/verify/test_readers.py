"""A format's reader is found by its module's name, which mypy cannot follow."""

import pytest

from dsroundtrip.adapters.libraries import LIBRARIES
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.batches import Reader, load_reader


@pytest.mark.parametrize("library", [one for one in LIBRARIES.values() if one.formats], ids=lambda one: one.name)
def test_each_reader_that_a_library_lists_is_one(library):
    pytest.importorskip(library.import_name)
    for one in library.formats:
        for name in filter(None, (one.reader, one.joined, one.summary)):
            assert isinstance(load_reader(library.module(name)), Reader)


def test_a_module_that_is_no_reader_is_told_what_it_lacks():
    with pytest.raises(SetupError, match="must define READER"):
        load_reader("dsroundtrip.worker.reading.text_files")
