"""--ignore and --tolerance pass the change that a user made, and nothing beside it."""

import collections

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.worker.verifying import steps
from verify.datasets_on_disk import MODES, differences, edited, pa, pq, stored, table

ROWS, WIDTH = 200, 96


def embeddings():
    """A few values are too small for float16 to keep three digits of, or any."""
    vectors = np.random.default_rng(0).normal(0, 0.05, (ROWS, WIDTH)).astype("float32")
    vectors[3, 0], vectors[50, 7], vectors[51, 7] = 1e-7, -1e-9, 0
    return vectors


def parquet(path, vectors, order=slice(None), **columns):
    lists = pa.FixedSizeListArray.from_arrays(pa.array(vectors[order].ravel()), WIDTH)
    pq.write_table(pa.table({"id": np.arange(ROWS)[order], "embedding": lists, **columns}), path)
    return path


def python(path, vectors, order=slice(None), form="{}"):
    np.save(path.with_suffix(".npy"), vectors)
    rows = f"[{{'id': id, 'embedding': {form.format('vectors[id]')}}} for id in range({ROWS})][{order}]"
    path = path.with_suffix(".py")
    path.write_text(f"import numpy as np\nvectors = np.load({str(path.with_suffix('.npy'))!r})\nsamples = {rows}")
    return path


def python_lists(path, vectors, order=slice(None)):
    return python(path, vectors, order, "{}.tolist()")


def without(rows, name):
    return [{key: value for key, value in row.items() if key != name} for row in rows]


@pytest.mark.parametrize(
    ("name", "mode"), [*(("rows.parquet", mode) for mode in MODES), ("rows.jsonl", "key"), ("rows.csv", "unordered")]
)
def test_a_dropped_column_is_ignored_and_the_others_are_not(tmp_path, mode, name):
    rows = table(60)
    source, kept = stored(rows, tmp_path / "source", name), without(rows, "text")
    kept = kept if mode == "position" else kept[::-1]
    dataset = stored(kept, tmp_path / "dataset", "rows.parquet")
    assert dsroundtrip.verify(dataset, source, **MODES[mode]).exit_status == 1
    run = dsroundtrip.verify(dataset, source, ignore=["text"], **MODES[mode])
    assert run.ok and run.verification.ignored == ["text"] and run.verification.compared == 60
    stored(edited(kept, 7, score=-1.0), tmp_path / "dataset", "rows.parquet")
    run = dsroundtrip.verify(dataset, source, ignore=["text"], **MODES[mode])
    assert run.exit_status == 1 and run.verification.fields == {"score": 1}


@pytest.mark.parametrize("name", ["rows.parquet", "rows.jsonl"])
@pytest.mark.parametrize(
    ("ignored", "left"),
    [
        (["turns.at", "a.b"], {"turns.attempt"}),
        (["turns"], {'["a.b"]'}),
        (['["a.b"]', "turn"], {"turns.at", "turns.attempt"}),
    ],
)
def test_a_field_is_named_as_the_answer_names_it(tmp_path, name, ignored, left):
    def rows(number):
        return [{"id": row, "turns": [{"at": number, "attempt": number}], "a.b": number} for row in range(3)]

    sides = stored(rows(1), tmp_path / "dataset", name), stored(rows(2), tmp_path / "source", name)
    assert set(dsroundtrip.verify(*sides, ignore=ignored).verification.fields) == left


def test_the_type_of_an_ignored_column_does_not_count(tmp_path):
    for name, kind in (("a", "int64"), ("b", "int8")):
        pq.write_table(pa.table({"id": [1], "n": pa.array([1], kind)}), tmp_path / f"{name}.parquet")
    sides = tmp_path / "a.parquet", tmp_path / "b.parquet"
    assert not dsroundtrip.verify(*sides).ok and dsroundtrip.verify(*sides, ignore="n").ok


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["id", "text", "score", "ok"]}, "leaves no field"),
        ({"ignore": [""]}, "is empty"),
        ({"ignore": ["id"], "key": "id"}, "that field is ignored"),
        *(({"tolerance": {"score": share}}, "above 0 and below 1") for share in (1.0, 0, -0.1, float("nan"), "1e-3")),
    ],
)
def test_what_would_pass_anything_is_refused(tmp_path, options, message):
    file = stored(table(3), tmp_path, "rows.parquet")
    with pytest.raises(DsroundtripError, match=message):
        dsroundtrip.verify(file, file, **options)


@pytest.mark.parametrize(
    ("write", "mode"), [*((parquet, mode) for mode in MODES), (python, "unordered"), (python_lists, "position")]
)
def test_float16_is_within_the_tolerance_and_other_changes_are_not(tmp_path, write, mode):
    vectors, order = embeddings(), slice(None) if mode == "position" else slice(None, None, -1)
    source, halves = write(tmp_path / "source.parquet", vectors), vectors.astype("float16")
    options = {"tolerance": {"embedding": 1e-3}, "out": tmp_path / "out", **MODES[mode]}
    assert dsroundtrip.verify(write(tmp_path / "half.parquet", halves, order), source, **options).ok
    halves[40] = 0
    halves[90, 5] = np.nan
    halves[120, 9] *= 1.01
    halves[199, np.abs(vectors[199]).argmin()] = 0
    assert dsroundtrip.verify(write(tmp_path / "harmed.parquet", halves, order), source, **options).exit_status == 1
    assert [row for row, _, _ in differences(tmp_path / "out")] == [40, 90, 120, 199]


def as_bfloat16(vectors):
    return pytest.importorskip("torch").tensor(vectors).bfloat16().float().numpy()


@pytest.mark.parametrize("unordered", [False, True])
@pytest.mark.parametrize(("cast", "tolerance"), [(np.float32, 1e-7), (np.float16, 1e-3), (as_bfloat16, 1e-2)])
def test_rounded_rows_without_an_id_find_their_partners(tmp_path, cast, tolerance, unordered):
    vectors = embeddings().astype(float) * (1 + 1e-8)
    rounded = cast(vectors)
    rounded[90, 5] *= 2
    np.save(tmp_path / "source.npy", vectors)
    np.save(tmp_path / "rounded.npy", rounded[::-1] if unordered else np.delete(rounded, 7, 0))
    sides = tmp_path / "rounded.npy", tmp_path / "source.npy"
    dsroundtrip.verify(*sides, tolerance=tolerance, unordered=unordered, out=tmp_path / "out")
    assert differences(tmp_path / "out") == [*[(7, "", "lost")] * (not unordered), (90, "", "value")]


def test_a_field_is_ignored_in_any_kind_of_dict(tmp_path):
    source = [collections.OrderedDict(id=1, meta=collections.UserDict(note="a", size=2))]
    run = dsroundtrip.verify(stored([{"id": 1, "meta": {"size": 2}}], tmp_path), source, ignore=["meta.note"])
    assert {one.kind for one in run.findings} == {"type"}


@pytest.mark.parametrize(("wrote", "read"), [(python, python_lists), (python_lists, python)])
def test_between_a_list_and_an_array_only_that_conversion_is_left(tmp_path, wrote, read):
    sides = read(tmp_path / "half", embeddings().astype("float16")), wrote(tmp_path / "source", embeddings())
    run = dsroundtrip.verify(*sides, tolerance=1e-3)
    assert [(one.kind, one.rows_affected) for one in run.findings] == [("type", ROWS)]


@pytest.mark.parametrize(
    ("wrote", "read", "passes"),
    [
        (0.30001, 0.3, True),
        ({"inner": [0.30001, None]}, {"inner": [0.3, None]}, True),
        ([1e-9, 0.5], [0.0, 0.5], True),
        ([1e-9, 2e-9], [0.0, 0.0], False),
        ([1e9, 3.5], [1e9, 0.0], False),
        (1e-9, 0.0, False),
        (100_001, 100_000, False),
        (float("inf"), 65504.0, False),
        (70_000.0, float("inf"), False),
        (0.5, None, False),
        ([0.5, 0.25], [0.5], False),
    ],
)
def test_what_a_tolerance_takes(tmp_path, wrote, read, passes):
    dataset = stored([{"x": read}], tmp_path)
    assert dsroundtrip.verify(dataset, [{"x": wrote}], tolerance={"x": 1e-3}).ok == passes
    assert not dsroundtrip.verify(dataset, [{"x": wrote}], tolerance={"y": 1e-3}).ok


@pytest.mark.parametrize("tolerance", [None, 1e-3, 1e-5])
def test_rounded_batches_give_what_their_rows_give(tmp_path, monkeypatch, tolerance):
    vectors = embeddings()
    halves, labels = vectors.astype("float16"), np.zeros(ROWS, "int64")
    vectors[70], halves[130], halves[160, 1] = halves[70], 0, -halves[160, 1]
    source = parquet(tmp_path / "source.parquet", vectors, label=labels)
    dataset = parquet(tmp_path / "half.parquet", halves, label=np.where(np.arange(ROWS) == 195, 1, labels))
    sorted_rows, likenesses = [], steps.likenesses
    monkeypatch.setattr(steps, "likenesses", lambda *given: sorted_rows.append(it := likenesses(*given)) or it)

    def found(name):
        run = dsroundtrip.verify(dataset, source, tolerance=tolerance, out=tmp_path / name)
        findings = [(one.field, one.manner, one.rows_affected, one.damaged_rows) for one in run.findings]
        return run.verification, findings, differences(tmp_path / name)

    quick = found("quick")
    assert any(sorted_rows)
    monkeypatch.setattr(steps, "likenesses", lambda *_: None)
    assert found("plain") == quick


def test_the_answer_offers_the_options_and_the_settings_take_them(project):
    vectors = embeddings()
    parquet(project.folder / "source.parquet", vectors, note=["text"] * ROWS)
    parquet(project.folder / "half.parquet", vectors.astype("float16"))
    command = ["verify", "half.parquet", "--against", "source.parquet"]
    assert "add --ignore note --tolerance embedding=1e-3." in project.run(*command, status=1)
    assert "as in embedding=1e-3" in project.run(*command, "--tolerance", "embedding", status=2)
    assert "Ignored: note." in project.run(*command, "--ignore", "note", "--tolerance", "embedding=1e-3", status=0)
    settings = '[tool.dsroundtrip]\nignore = ["note"]\ntolerance = { embedding = 1e-3, meta.score = 0.01 }\n'
    (project.folder / "pyproject.toml").write_text(settings)
    project.run(*command, status=0)
    assert project.record["verification"]["tolerances"] == {"embedding": 1e-3, "meta.score": 0.01}
    assert "add --tolerance embedding=1e-3." in project.run(*command, "--tolerance", "embedding=1e-5", status=1)


@pytest.mark.parametrize(("cast", "tolerance"), [(np.float32, "1e-7"), (np.float16, "1e-3"), (as_bfloat16, "1e-2")])
def test_a_narrower_float_type_is_named_as_the_cause(project, cast, tolerance):
    vectors = np.random.default_rng(0).uniform(1, 2, (5, WIDTH))
    pq.write_table(pa.table({"x": list(vectors)}), project.folder / "source.parquet")
    pq.write_table(pa.table({"x": list(cast(vectors))}), project.folder / "rounded.parquet")
    output = project.run("verify", "rounded.parquet", "--against", "source.parquet", status=1)
    assert f"add --tolerance x={tolerance}." in output and "Cause: the floats were rounded to" in output
    assert "not known" not in output
