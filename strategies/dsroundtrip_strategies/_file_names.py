"""Names of rows and of fields, which a store may turn into the names of files."""

from hypothesis import strategies as st

from dsroundtrip_strategies._example import DrawnExample, Family
from dsroundtrip_strategies._leaves import Examples

# The field that names a row, and the form of that name.
_VARIETIES = {
    "dotted": ("__key__", "{stem}.{number}"),
    "in a folder": ("__key__", "v1.0/{stem}{number}"),
    "capital": ("ID", "{stem}{number}"),
    "underscore": ("_id", "{stem}{number}"),
}


@st.composite
def _named_rows(draw: st.DrawFn, variety: str) -> DrawnExample:
    field, form = _VARIETIES[variety]
    stem, labels = draw(st.sampled_from(["img", "clip"])), draw(st.lists(st.integers(0, 9), min_size=2, max_size=3))
    rows = [{field: form.format(stem=stem, number=number), "x": label} for number, label in enumerate(labels, 1)]
    return DrawnExample(rows, variety=variety)


def row_names() -> Examples:
    return st.one_of([_named_rows(variety) for variety in _VARIETIES])


FILE_NAME_FAMILIES = {
    "keys-row-names": Family("a name for each row, such as img.1, in `__key__`, `_id` or `ID`", row_names, 4, edition=4)
}
