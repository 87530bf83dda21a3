"""`--vocab-size`, on any format that holds token ids."""

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.core.errors import DsroundtripError
from verify.datasets_on_disk import differences, pa, pq, stored
from verify.token_caches import VOCABULARY, cache_of, documents, megatron_pair, with_id

DOCUMENTS = with_id(with_id(documents(), 0, 0, 0), 0, 1, VOCABULARY - 1)


def labelled(rows):
    return [{"input_ids": row, "attention_mask": [1] * len(row), "labels": [-100, *row[1:]]} for row in rows]


def written(name, rows, folder):
    if name in ("litdata-tokens", "megatron"):
        return cache_of(name.removesuffix("-tokens"), rows, folder)
    if name == "npy":
        folder.mkdir()
        np.save(folder / "shard.npy", np.array([(row * 8)[:8] for row in rows]))
        return folder
    return stored(labelled(rows), folder, name)


def texts(run):
    return [(row.number, row.text) for finding in run.findings for row in finding.damaged_rows]


@pytest.mark.parametrize(
    "name", ["litdata-tokens", "megatron", "rows.jsonl", "rows.parquet", "rows.py", "saved", "litdata", "npy"]
)
def test_the_first_id_past_the_vocabulary_is_found(tmp_path, name):
    assert dsroundtrip.verify(written(name, DOCUMENTS, tmp_path / "good"), vocab_size=VOCABULARY).ok
    bad = written(name, with_id(DOCUMENTS, 7, 3, VOCABULARY), tmp_path / "bad")
    run = dsroundtrip.verify(bad, vocab_size=VOCABULARY, out=tmp_path / "out")
    assert not run.ok and run.verification.vocabulary.rows_outside == 1
    assert {row for row, _, _ in differences(tmp_path / "out")} == {7}
    assert all(number == 7 and "token 3 " in text and "50257" in text for number, text in texts(run))


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.parquet"])
@pytest.mark.parametrize(
    ("field", "holding"),
    [
        ("labels", lambda ids: {"input_ids": [1], "labels": ids}),
        ("prompt.input_ids", lambda ids: {"input_ids": [1], "prompt": {"input_ids": ids}}),
        ("turns.labels", lambda ids: {"years": [2024], "turns": [{"tokens": [1], "labels": ids}] * 2}),
    ],
)
def test_ids_are_found_within_a_field_and_past_the_first_rows(tmp_path, name, field, holding):
    rows = [{**holding(ids), "boxes": {"labels": [-1]}} for ids in [*[None] * 70, [8], [9]]]
    run = dsroundtrip.verify(stored(rows, tmp_path, name), vocab_size=9)
    ((number, said),) = texts(run)
    assert number == 71 and f"token 0 of {field} has the id 9" in said and field in run.verification.vocabulary.fields


def test_a_flat_array_of_tokens_is_checked(tmp_path):
    ids = np.arange(5000, dtype=np.uint16)
    np.save(tmp_path / "flat.npy", ids)
    assert dsroundtrip.verify(tmp_path / "flat.npy", vocab_size=5000).ok
    assert [number for number, _ in texts(dsroundtrip.verify(tmp_path / "flat.npy", vocab_size=4999))] == [4999]
    assert not dsroundtrip.verify(tmp_path / "flat.npy", vocab_size=70_000).ok


def test_an_id_is_found_though_the_source_has_it_too(project):
    rows = with_id(DOCUMENTS, 7, 3, -1)
    megatron_pair(rows, project.folder / "cache", np.int32)
    project.rows(labelled(rows))
    output = project.run("verify", "cache", "--against", "rows.jsonl", "--vocab-size", VOCABULARY, status=1)
    assert "NOT INTACT: 1 of 60 rows holds ids outside the vocabulary of 50,257." in output
    assert "row 7 token 3 has the id -1" in output and "not known" not in output


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ({"input_ids": [1, -100]}, "token 1 of input_ids has the id -100"),
        ({"input_ids": [1], "labels": [-100, -1, 9, 10]}, "token 1 of labels has the id -1, and 2 more"),
        ({"input_ids": [1, None]}, "token 1 of input_ids is None"),
        ({"input_ids": [1, 2**70]}, "token 1 of input_ids is 1180591620717411303424"),
        ({"input_ids": "1 2"}, "no list of ids"),
    ],
)
def test_only_a_label_may_be_minus_100(tmp_path, row, text):
    rows = [{"input_ids": [1], "labels": [-100]}, {"input_ids": []}, {"input_ids": None}, row]
    ((number, said),) = texts(dsroundtrip.verify(stored(rows, tmp_path), vocab_size=9))
    assert number == 3 and text in said


@pytest.mark.parametrize("name", ["litdata-tokens", "megatron", "parquet"])
def test_a_dtype_must_hold_the_largest_id(project, name):
    if name == "parquet":
        (project.folder / "data").mkdir()
        column = pa.array([*DOCUMENTS, None], pa.list_(pa.uint16()))
        pq.write_table(pa.table({"input_ids": column}), project.folder / "data/rows.parquet")
    else:
        written(name, DOCUMENTS, project.folder / "data")
    assert "all ids are in the vocabulary of 65,536" in project.run("verify", "data", "--vocab-size", 65_536, status=0)
    assert "as uint16, which ends at 65,535" in project.run("verify", "data", "--vocab-size", 65_537, status=1)


@pytest.mark.parametrize("row", [{"text": "words"}, {"attention_mask": [1]}, {"input_ids": []}, {"input_ids": [0.5]}])
def test_rows_without_ids_do_not_pass(tmp_path, row):
    with pytest.raises(DsroundtripError, match="holds a list of token ids"):
        dsroundtrip.verify(stored([row], tmp_path), vocab_size=9)


def test_fields_without_a_usual_name_are_chosen_with_ignore(tmp_path):
    dataset = stored([{"codes": [1], "years": [2024]}], tmp_path)
    with pytest.raises(DsroundtripError, match="any of codes and years"):
        dsroundtrip.verify(dataset, vocab_size=9)
    run = dsroundtrip.verify(dataset, vocab_size=9, ignore=["years"])
    assert run.ok and run.verification.vocabulary.fields == ["codes"]


def test_a_cache_of_floats_or_of_empty_documents_does_not_pass(tmp_path):
    for name, rows, dtype in [("floats", [[1, 2]], np.float32), ("empty", [[]], np.int32)]:
        with pytest.raises(DsroundtripError, match="are not lists of token ids"):
            dsroundtrip.verify(megatron_pair(rows, tmp_path / name, dtype), vocab_size=9)


def test_without_a_source_the_settings_leave_no_field_out(project):
    project.rows([{"input_ids": [1], "labels": [9]}])
    (project.folder / "pyproject.toml").write_text('[tool.dsroundtrip]\nignore = ["labels"]\n')
    project.run("verify", "rows.jsonl", "--vocab-size", 9, status=1)
