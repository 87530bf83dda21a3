import json
from dataclasses import fields, replace

import jsonschema
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from dsroundtrip_reports import junit, published, schema, storage, summary, terminal
from dsroundtrip_reports.merge import merge
from dsroundtrip_reports.record import NotRun, Run
from reports import records

GOOD = storage.dumps(records.failing())


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "run.json"

    def load(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return storage.load(path)

    return load


def edited(edit):
    data = json.loads(GOOD)
    edit(data)
    return json.dumps(data)


@pytest.mark.parametrize("make", records.ALL)
def test_a_record_comes_back_the_same_and_fits_the_schema(load, make):
    for run in (make(), records.hostile(make())):
        text = storage.dumps(run)
        assert text.isascii()
        assert next(iter(json.loads(text))) == "format"
        assert load(text) == run
        jsonschema.validate(json.loads(text), json.loads(schema.PATH.read_text()))


def test_the_published_schema_matches_the_dataclasses():
    published_schema = json.loads(schema.PATH.read_text())
    assert published_schema == schema.schema(), "run: python -m dsroundtrip_reports.schema"
    assert list(published_schema["properties"]) == ["format", *(field.name for field in fields(Run))]


def test_a_bom_and_unknown_keys_are_ignored(load):
    text = edited(lambda data: (data.update(later=1), data["findings"][0].update(later=[])))
    assert load("\ufeff" + text) == records.failing()


def test_what_an_earlier_record_holds_only_in_sentences_is_read_into_fields(load):
    run = records.samples()
    cell = run.cells[0].name
    run.add_unchecked("litdata", [f"litdata in {cell}: no decoder."])
    run.not_run = [
        NotRun("the adapter does not take these families", cell, "litdata", ["edge-text"], obstacle="not taken"),
        NotRun("needs polars, which is not installed", cell, "polars", obstacle="not installed"),
        NotRun("the adapter toy cannot be used: it has no read()", cell, "toy"),
    ]
    run.findings[0] = replace(run.findings[0], condition="only if another row comes first, such as row 7", first_row=7)
    known = replace(run.regressions["none-to-zero"], affected="litdata (every version tested)")
    run.regressions = {"none-to-zero": replace(known, affected_briefly="litdata, all tested")}
    data = json.loads(storage.dumps(run))
    del data["unchecked_adapters"], data["findings"][0]["first_row"]
    del data["regressions"]["none-to-zero"]["affected_briefly"]
    for entry in data["not_run"]:
        del entry["obstacle"]
    assert load(json.dumps(data)) == run


DAMAGE = [
    (" \n", "is empty"),
    (GOOD[:900], "is cut off"),
    ("<html>", "is not JSON"),
    (GOOD + GOOD, "is not JSON"),
    (b"\xff\xfe{\x00", "not UTF-8"),
    ("[1]", "not a run record"),
    ('{"format": true}', "not a run record"),
    ("[" * 200_000, "not a run record"),
    ('{"format": ' + "9" * 5000 + "}", "not a run record"),
    ('{"format": 2}', "newer format 2"),
    (edited(lambda data: data.pop("findings")), "findings is missing"),
    (edited(lambda data: data.update(seconds=float("nan"))), "seconds should be a number"),
    (edited(lambda data: data["findings"][1].update(cases="3")), "`int`, got `str` - at `$.findings[1].cases`"),
    (edited(lambda data: data.update(seconds=float("-inf"))), "seconds should be a number"),
    (edited(lambda data: data.update(seconds=10**400)), "out of range - at `$.seconds`"),
    (edited(lambda data: data["findings"][0].update(user_rows=[10**400])), "findings[0].user_rows[0] should be a"),
    (edited(lambda data: data.update(seed="\ud800")), "got `str` - at `$.seed`"),
    (edited(lambda data: data["findings"][1].update(status="\ud800" * 999)), "at `$.findings[1].status`"),
    (edited(lambda data: data.update({"a\ud800": 1})), '"a\\ud800" is not a valid name'),
    (edited(lambda data: data["findings"][0].update(kind="odd")), "value 'odd' - at `$.findings[0].kind`"),
    (edited(lambda data: data["findings"][0].update(id="../x")), "not a plain file name"),
    (edited(lambda data: data["discoveries"][0].update(id="x\n")), "not a plain file name"),
    (edited(lambda data: data["scripts"].update({"a/b": ""})), "not a plain file name"),
]


@pytest.mark.parametrize(("content", "cause"), DAMAGE, ids=[cause for _, cause in DAMAGE])
def test_the_message_names_the_file_and_the_cause(load, content, cause):
    with pytest.raises(storage.RecordError, match=r"run\.json") as caught:
        load(content)
    assert cause in str(caught.value)


RULES = {
    "cells is missing": lambda data: data.pop("cells"),
    "findings is missing": lambda data: data.pop("findings"),
    "not_run is missing": lambda data: data.pop("not_run"),
    "field `id` - at `$.findings[0]`": lambda data: data["findings"][0].pop("id"),
    "findings[0].id holds": lambda data: data["findings"][0].update(id="../x"),
    "scripts holds": lambda data: data["scripts"].update({"a/b": ""}),
    "value 'odd' - at `$.discoveries[0].kind`": lambda data: data["discoveries"][0].update(kind="odd"),
    "value 'odd' - at `$.cross[0].kind`": lambda data: data.update(
        cross=[{"adapter": "a", "writer": "w", "reader": "r", "cases": 1, "failed": 1, "kind": "odd"}]
    ),
}


@pytest.mark.parametrize("cause", RULES)
def test_the_reader_and_the_schema_share_their_rules(load, cause):
    text = edited(RULES[cause])
    with pytest.raises(storage.RecordError, match=r"run\.json") as caught:
        load(text)
    assert cause in str(caught.value)
    assert not jsonschema.Draft202012Validator(schema.schema()).is_valid(json.loads(text))


def test_a_missing_file_and_a_directory(tmp_path):
    with pytest.raises(storage.RecordError, match="is missing"):
        storage.load(tmp_path / "absent.json")
    with pytest.raises(storage.RecordError, match="is a directory"):
        storage.load(tmp_path)


@seed(1)
@settings(deadline=None, database=None, max_examples=200)
@given(end=st.integers(1, len(GOOD) - 2))
def test_a_record_that_ends_anywhere_is_called_cut_off(load, end):
    with pytest.raises(storage.RecordError, match="is cut off"):
        load(GOOD[:end])


def refused_or_rendered(load, content):
    try:
        run = load(content)
    except storage.RecordError as error:
        assert str(error).isprintable()
        return
    terminal.plain_text(run, None).encode()
    for module in (summary, junit, published):
        module.render(run).encode()
    if not run.bump and not run.sweep:
        merge([run, records.matrix()])


@seed(2)
@settings(deadline=None, database=None, max_examples=150)
@given(start=st.integers(0, len(GOOD)), length=st.integers(0, 40), junk=st.binary(max_size=4))
def test_damaged_bytes_never_give_a_traceback(load, start, length, junk):
    refused_or_rendered(load, GOOD[:start].encode() + junk + GOOD[start + length :].encode())


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


@seed(3)
@settings(deadline=None, database=None, max_examples=250)
@given(
    make=st.sampled_from(records.ALL),
    rng=st.randoms(use_true_random=True),
    junk=st.sampled_from([None, True, -1, 10**400, 1e308, "", "x", records.HOSTILE, [], [[]], {}, {"a": 1}, ...]),
)
def test_a_damaged_field_never_gives_a_traceback(load, make, rng, junk):
    data = json.loads(storage.dumps(make()))
    # By section first, or nearly all damage would land in the long list of results.
    section = rng.choice(sorted(data))
    owner, key = rng.choice([(data, section), *slots(data[section])])
    if junk is ...:
        del owner[key]
    else:
        owner[key] = junk
    refused_or_rendered(load, json.dumps(data))
