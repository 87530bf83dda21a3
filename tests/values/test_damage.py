"""What cannot be described, or decoded, raises DescriptionError and nothing else."""

import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsroundtrip.core.values.tagged import DescriptionError, decode, encode
from dsroundtrip.corpus.corpus import frozen_corpus

DAMAGED = {
    "no tag": [],
    "unknown tag": ["tupel", 1],
    "tag that is a list": [["list"]],
    "missing part": ["complex", 1.0],
    "spare part": ["date", "2020-01-01", 1],
    "bad digits": ["int", "0xz"],
    "bad Decimal": ["Decimal", "one"],
    "bad base64": ["bytes", "a"],
    "unhashable key": ["dict", [["list"], 1]],
    "unhashable member": ["set", {}],
    "half a pair": ["dict", [1]],
    "unknown zone": ["datetime", "2020-01-01T00:00:00", "Nowhere/Town", 0],
    "zone with too long a name": ["datetime", "2020-01-01T00:00:00", "z" * 300, 0],
    "endless duration": ["timedelta", 10**10, 0, 0],
    "endless repeat": ["repeat", "ab", 2**63],
    "unknown dtype": ["array", "f7", [0], "C", ["bytes", ""]],
    "unparsable dtype": ["array", "(1,,)f8,f8", [0], "C", ["bytes", ""]],
    "object dtype": ["array", "O", [1], "C", ["bytes", "AAAAAAAAAAA="]],
    "too few bytes": ["array", "<i8", [2], "C", ["bytes", "AAAAAAAAAAA="]],
    "too few objects": ["objects", [2], 1],
    "unknown tensor dtype": ["tensor", "float7", ["array", "<i8", [0], "C", ["bytes", ""]]],
    "empty pickle": ["pickle", "x", ""],
    "cut pickle": ["pickle", "x", base64.b64encode(b"\x80\x05\x95\x10").decode()],
    "deep": json.loads('["list",' * 600 + "1" + "]" * 600),
}
JUNK = st.sampled_from([None, True, -1, 3, 0.5, "", "x", "list", "array", "pickle", "repeat", [], [[]], {}, {"a": []}])
SMALL = [row for example in frozen_corpus() for row in example.cases[0].given_rows[:1] if len(json.dumps(row)) < 200]
TAGGED = [row for row in SMALL if "[" in json.dumps(row)]


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_description_is_refused(name):
    with pytest.raises(DescriptionError, match="a described value"):
        decode({"x": DAMAGED[name]})


def test_a_missing_module_is_named():
    with pytest.raises(DescriptionError, match=r"cannot be imported here.*no_such_module"):
        decode(["pickle", "Thing", base64.b64encode(b"cno_such_module\nThing\n.").decode()])


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from slots(node[key])


def test_damage_anywhere_raises_no_other_error():
    refused = []

    @settings(derandomize=True, database=None, deadline=None, max_examples=400)
    @given(st.sampled_from(range(len(TAGGED))), st.integers(0, 50), JUNK, st.booleans())
    def damage(number, place, junk, remove):
        node = json.loads(json.dumps(TAGGED[number]))
        places = list(slots(node))
        holder, key = places[place % len(places)]
        holder[key] = junk
        if remove:
            del holder[key]
        try:
            decode(node)
        except DescriptionError:
            refused.append(node)

    damage()
    assert len(refused) > 100


def test_a_value_that_contains_itself_is_refused():
    row = {}
    row["x"] = [row]
    with pytest.raises(DescriptionError, match="contains itself"):
        encode(row)


def test_a_value_that_cannot_be_pickled_is_refused():
    with pytest.raises(DescriptionError, match="a memoryview cannot be copied"):
        encode({"x": memoryview(b"a")})
