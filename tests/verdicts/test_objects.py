"""Values with no usable `==` are compared by content, and a value that cannot be looked at is the store's fault."""

import pytest

from verdicts.stores import CHECK, CHECK_ROWS, column, harming

CHECK_MINE = (*CHECK, "--samples", "mine.py")
SERIES = "import pandas\nsamples = [{'x': pandas.Series([1.5, 2.5])}]"
NO_EQ = """
class Visit:
    def __init__(self, codes):
        self.codes = codes

samples = [{"x": Visit([4, 7])}]
"""
DATACLASS = """
import dataclasses

@dataclasses.dataclass
class Visit:
    id: int
    note: str

samples = [{"x": Visit(1, "second visit")}]
"""
DAMAGED = {
    "an emptied Series": (SERIES, "item.iloc[:0]"),
    "a wiped object with no __eq__": (NO_EQ, "vars(item).clear() or item"),
    "an edited object with no __eq__": (NO_EQ, "item.codes.reverse() or item"),
    "a dataclass that lost a field": (DATACLASS, "delattr(item, 'note') or item"),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_object_is_a_finding(project, damage):
    samples, expression = DAMAGED[damage]
    project.file("mine.py", samples)
    project.store(harming("after", x=expression))
    project.run(*CHECK_MINE, status=1)
    project.run_script(project.record["findings"][0], status=1)


@pytest.mark.parametrize("samples", [SERIES, NO_EQ], ids=["a Series", "an object with no __eq__"])
def test_an_intact_object_is_compared_and_passes(project, samples):
    project.file("mine.py", samples)
    project.store()
    project.run(*CHECK_MINE, status=0)
    assert project.record["not_compared"] == []


def test_lazy_rows_over_a_closed_file_are_a_finding(project):
    project.store("""
        from collections.abc import Mapping

        class LazyRow(Mapping):
            def __init__(self, file, number):
                self.file, self.number = file, number

            def load(self):
                self.file.seek(0)
                return pickle.load(self.file)[self.number]

            def __getitem__(self, key):
                return self.load()[key]

            def __iter__(self):
                return iter(self.load())

            def __len__(self):
                return len(self.load())

        def read(path):
            with open(path / "data", "rb") as file:
                return [LazyRow(file, number) for number in range(len(pickle.load(file)))]
    """)
    project.rows(column(1, 2))
    assert "closed file" in project.run(*CHECK_ROWS, status=1)
    (finding, *_) = (one for one in project.record["findings"] if one["kind"] in ("unreadable", "unusable"))
    project.run_script(finding, status=1)
