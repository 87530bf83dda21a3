"""Families in the shapes of the files that people load and export: chats, JSON values, tables and labels."""

from typing import Any

from hypothesis import strategies as st

from dsroundtrip_strategies._example import DrawnExample, Family
from dsroundtrip_strategies._leaves import INTS, WORDS, Examples, Values, in_field

# A seventh has all the 16 or 17 digits that a float can need.
_SCORES = st.integers(1, 999).map(lambda count: (7 * count + 1) / 7000)
_DIGITS = st.integers(1, 9999).map(str)


def _each(*values: Values) -> st.SearchStrategy[list[Any]]:
    return st.tuples(*values).map(list)


@st.composite
def chat_records(draw: st.DrawFn) -> DrawnExample:
    """One row has a key that the other lacks, in its metadata or in a message."""
    rows: list[dict[str, Any]] = [
        {
            "messages": [{"content": draw(WORDS), "role": "user"}, {"content": draw(WORDS), "role": "assistant"}],
            "metadata": {"score": draw(_SCORES)},
            "weight": draw(_SCORES),
        }
        for _ in range(2)
    ]
    place = draw(st.sampled_from(["metadata", "message"]))
    holder = rows[1]["metadata"] if place == "metadata" else rows[1]["messages"][1]
    holder["source"] = draw(WORDS)
    return DrawnExample(rows, variety=place)


def json_values() -> Examples:
    """The values of one field, of types that only JSON holds together."""
    spelled = _DIGITS | st.sampled_from(["true", "null", "[]"])
    nested = st.fixed_dictionaries({"a": st.lists(INTS, min_size=1, max_size=2)})
    return st.one_of(
        in_field(_each(WORDS, spelled, INTS), "text that spells a value"),
        in_field(_each(nested, _SCORES, st.none()), "a dict or a number"),
    )


def _table(variety: str, **columns: st.SearchStrategy[list[Any]]) -> Examples:
    def example(drawn: tuple[list[Any], ...]) -> DrawnExample:
        return DrawnExample([dict(zip(columns, row, strict=True)) for row in zip(*drawn, strict=True)], variety=variety)

    return st.tuples(*columns.values()).map(example)


def table_cells() -> Examples:
    """Flat rows whose cells a reader may take for something else."""
    marks = st.sampled_from(["NA", "None", "null", "N/A", "nan"])
    padded = st.tuples(st.sampled_from(["0", "00", "+"]), _DIGITS).map("".join)
    quoted = st.tuples(WORDS, st.sampled_from([",", '"', "\n", "\r\n"]), WORDS).map("".join)
    large = st.integers(0, 999).map(lambda count: 2**53 + 2 * count + 1)
    return st.one_of(
        _table("text", code=_each(padded, _DIGITS), name=_each(marks, quoted)),
        _table("numbers", id=_each(large, st.none()), score=_each(_SCORES, _SCORES)),
    )


def table_lists() -> Examples:
    """A list of numbers in each row: token ids, past the 1,000 that numpy prints whole, or an embedding."""
    ids = st.integers(0, 999).map(lambda first: list(range(first, first + 1200)))
    embedding = st.lists(_SCORES, min_size=2, max_size=2)
    return in_field(_each(ids), "token ids") | in_field(_each(embedding, embedding), "embeddings")


def class_labels() -> Examples:
    """Few names, as words with an unlabelled row, or as numerals that are not their own positions."""
    words = st.lists(WORDS.map("is {}".format), min_size=2, max_size=2, unique=True).map(lambda two: [*two, None])
    stars = st.integers(2, 3).flatmap(lambda count: st.permutations([str(one + 1) for one in range(count)]))
    return _table("words", label=words) | _table("numerals", label=stars)


FEATURE_FAMILIES: dict[str, Family] = {
    "chat-records": Family("messages, and metadata with scores; one key is optional", chat_records, 2, 4),
    "json-values": Family("JSON values of several types in one field", json_values, 2, 4),
    "table-cells": Family("flat rows with codes, words such as NA, gaps and long numbers", table_cells, 2, 4),
    "table-lists": Family("1,200 token ids or an embedding in each row", table_lists, 2, 4),
    "class-labels": Family("a label whose names are words or numerals", class_labels, 2, 4),
}
