"""`pytest conformance --cell NAME`, on a test file that knows nothing of cells."""

import re
import sys

from projects import ROOT

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-v", "-ra", "conformance"]
PROPERTIES = """
    import sys

    import pytest
    from hypothesis import Phase, given, settings

    from dsroundtrip import assert_roundtrip
    from dsroundtrip_strategies import samples

    def ints_survive():
        assert_roundtrip("litdata", [{"x": 1}])

    @pytest.mark.fault("litdata<0.2.65", "an int comes back as numpy.int64")
    def test_right_mark():
        ints_survive()

    @pytest.mark.fault("litdata>=0.2.65", "it misses this version")
    def test_narrow_mark():
        ints_survive()

    @pytest.mark.fault("litdata<0.2.65", "there is no such fault")
    def test_wide_mark():
        assert_roundtrip("litdata", [{"x": "text"}])

    @settings(database=None, deadline=None, max_examples=1, phases=[Phase.generate])
    @given(samples("uniform-tensor"))
    def test_tensors(rows):
        assert_roundtrip("litdata", [{"t": rows[0]["t"]}])

    @pytest.mark.needs("datasets")
    def test_absent_library():
        pass

    def test_import():
        import litdata

    @pytest.mark.fault("litdata", "it must not hide that the cell was missed")
    def test_host():
        assert_roundtrip(__file__, [{"x": 1}], python=sys.executable)
"""


def test_marks_are_judged_by_an_old_cell(project):
    project.file("conformance/conftest.py", (ROOT / "conformance/conftest.py").read_bytes())
    project.file("conformance/test_new.py", PROPERTIES)
    project.file("conformance/test_importing.py", "import pyarrow.parquet\ndef test():\n    pass")
    output = project.run("--cell", "litdata-0.2.64-pyarrow-27", status=1, command=PYTEST)
    assert dict(re.findall(r"^conformance/test_new.py::test_(\w+) ([A-Z]+)", output, re.MULTILINE)) == {
        "right_mark": "XFAIL",
        "narrow_mark": "FAILED",
        "wide_mark": "FAILED",
        "tensors": "PASSED",
        "absent_library": "SKIPPED",
        "import": "SKIPPED",
        "host": "FAILED",
    }, output
    assert "numpy.int64" in output.partition("test_narrow_mark _")[2].partition("test_wide_mark _")[0]
    assert "[XPASS(strict)] litdata<0.2.65: there is no such fault" in output
    assert "imports litdata in pytest's own process" in output and "imports pyarrow in pytest's own process" in output
    assert f"this test would run on {sys.executable}, and not in the cell" in output
    assert "unknown cell 'newst'. Did you mean 'newest'?" in project.run("--cell", "newst", status=4, command=PYTEST)
