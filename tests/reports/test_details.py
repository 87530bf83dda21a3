import pytest

from dsroundtrip.core.details import Conversion
from dsroundtrip_reports.details import Detail, parse


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (Conversion("None", "int"), Detail("value", "None", "int")),
        (Conversion("key int", "str"), Detail("key", "int", "str")),
        (Conversion("mode P", "mode RGB"), Detail("mode", "P", "RGB")),
    ],
)
def test_reports_read_the_details_that_a_cell_writes(written, read):
    assert Conversion.parse(written.detail) == written
    assert parse(written.detail) == read


def test_other_details_have_no_sides():
    assert Conversion.parse("list item") is None
    assert parse("list item") == Detail("other", "list item")
    assert parse("numpy.ndarray element") == Detail("elements", "numpy.ndarray")
