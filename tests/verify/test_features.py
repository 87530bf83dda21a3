"""Files whose rows only their library can make: by features, by a card, by a saved format, or by `--adapter`."""

import json

import pytest

import dsroundtrip
from dsroundtrip import DsroundtripError
from dsroundtrip.commands.settings import default_matrix
from dsroundtrip.runtime.environments.building import prepare
from dsroundtrip.runtime.sources.locating import locate
from verify.datasets_on_disk import differences, edited, pa, pq, snapshot, stored, table
from verify.hub_folders import publish, write_card

datasets = pytest.importorskip("datasets")

ROWS = table(30)
CALL = {"role": "assistant", "content": None, "tool_calls": [{"name": "weather", "arguments": {"lat": 47.5}}]}
CHATS = [
    {"id": number, "messages": [{"role": "user", "content": f"Grüße {number}"}, *([CALL] if number % 4 else [])]}
    for number in range(30)
]


def chats(rows=CHATS):
    features = datasets.Features({"id": datasets.Value("int64"), "messages": datasets.List(datasets.Json())})
    return datasets.Dataset.from_list(rows, features=features)


def test_a_hub_folder_of_chats_is_intact_and_its_one_changed_row_is_named(project):
    folder = publish(chats(), project.folder / "hub")
    before = snapshot(folder)
    assert "INTACT" in project.run("verify", "hub", "--against", project.rows(CHATS), status=0)
    assert "datasets" in project.record["cells"][0]["packages"] and snapshot(folder) == before
    other_call = json.loads(json.dumps(CHATS[17]["messages"]).replace("47.5", "47.25"))
    project.run("verify", "hub", "--against", project.rows(edited(CHATS, 17, messages=other_call)), status=1)
    assert [(row, kind) for row, _, kind in differences(project.out)] == [(17, "value")]


def test_images_are_compared_as_images_and_the_same_bytes_need_the_same_features(tmp_path):
    image = pytest.importorskip("PIL.Image")
    rows = [{"image": image.new("RGB", (4, 3), (shade, 0, 0))} for shade in range(6)]
    dataset = datasets.Dataset.from_list(rows)
    dataset.to_parquet(tmp_path / "images.parquet")
    changed = edited(rows, 4, image=image.new("RGB", (4, 3), (4, 0, 1)))
    run = dsroundtrip.verify(tmp_path / "images.parquet", changed, out=tmp_path / "out")
    assert (run.exit_status, [row for row, _, _ in differences(tmp_path / "out")]) == (1, [4])
    dataset.cast_column("image", datasets.Image(mode="L")).to_parquet(tmp_path / "grey.parquet")
    assert dsroundtrip.verify(tmp_path / "grey.parquet", tmp_path / "images.parquet").verification.changed == 6


def clips(file, last=b"RIFF 2", rate=16_000):
    features = datasets.Features({"audio": datasets.Audio(rate), "takes": datasets.List(datasets.Video())})
    sounds = [{"bytes": content, "path": "clip.wav"} for content in (b"RIFF 0", b"RIFF 1", last)]
    pq.write_table(
        pa.Table.from_pylist([{"audio": one, "takes": [one]} for one in sounds], features.arrow_schema), file
    )
    return file


def test_sound_and_video_on_both_sides_are_compared_as_their_files(tmp_path):
    source = clips(tmp_path / "source.parquet")
    datasets.Dataset(pq.read_table(source)).save_to_disk(tmp_path / "saved")
    assert dsroundtrip.verify(tmp_path / "saved", source).exit_status == 0
    run = dsroundtrip.verify(clips(tmp_path / "cut.parquet", last=b"RIFF"), source, out=tmp_path / "out")
    assert (run.exit_status, {row for row, _, _ in differences(tmp_path / "out")}) == (1, {2})
    assert dsroundtrip.verify(clips(tmp_path / "resampled.parquet", rate=8_000), source).exit_status == 1


def test_without_datasets_plain_features_are_read_and_others_are_not_judged(tmp_path):
    (cell,) = (one for one in default_matrix().cells if one.quick and one.name.startswith("litdata"))
    python = prepare(cell, print).interpreter
    with pytest.raises(DsroundtripError, match="needs datasets, which is not installed"):
        dsroundtrip.verify(publish(chats(), tmp_path / "chats"), stored(CHATS, tmp_path), python=python)
    plain = publish(datasets.Dataset.from_list(ROWS), tmp_path / "plain")
    assert dsroundtrip.verify(plain, stored(ROWS, tmp_path), python=python).exit_status == 0


def test_features_are_found_wherever_a_file_keeps_them(tmp_path):
    data = chats().data.table
    for name, opener in (("file.arrow", pa.ipc.new_file), ("stream.arrow", pa.ipc.new_stream)):
        with opener(tmp_path / name, data.schema) as writer:
            writer.write_table(data)
    with pq.ParquetWriter(tmp_path / "bare.parquet", data.schema, store_schema=False) as writer:
        writer.write_table(data)
        writer.add_key_value_metadata(data.schema.metadata)
    pq.write_table(data, tmp_path / "whole.parquet")
    assert all("datasets" in locate(file.name, tmp_path).requires for file in tmp_path.iterdir())


def test_a_card_needs_datasets_only_where_it_changes_the_rows(tmp_path):
    features = {
        "label": datasets.ClassLabel(names=["cat", "dog"]),
        "turns": datasets.List({"codes": datasets.List(datasets.Value("int8")), "at": datasets.Value("float32")}),
        "deep": {"lists": datasets.LargeList(datasets.List(datasets.Value("string"), length=1))},
    }
    row = {"label": 1, "turns": [{"codes": [1], "at": 0.5}], "deep": {"lists": [["a"]]}}
    folder = publish(datasets.Dataset.from_list([row] * 3, features=datasets.Features(features)), tmp_path / "hub")
    card = (folder / "README.md").read_text()
    assert locate("hub", tmp_path).requires == ["pyarrow"]
    for old, new in (("cat", "cow"), ("int8", "int16"), ("length: 1", "length: 2"), ("name: at", "name: to")):
        (folder / "README.md").write_text(card.replace(old, new))
        assert "datasets" in locate("hub", tmp_path).requires, new


def test_a_card_that_swaps_the_labels_is_not_intact(tmp_path):
    features = datasets.Features({"label": datasets.ClassLabel(names=["cat", "dog"])})
    folder = publish(datasets.Dataset.from_dict({"label": [0, 1, 1]}, features=features), tmp_path / "hub")
    card = folder / "README.md"
    card.write_text(card.read_text().replace("'0': cat", "'0': dog").replace("'1': dog", "'1': cat"))
    assert dsroundtrip.verify(folder, f"{folder}/data/*").exit_status == 1


def test_a_cards_options_apply(tmp_path):
    write_card(tmp_path / "hub", "configs:\n- config_name: default\n  data_files: rows.json\n  field: rows")
    (tmp_path / "hub" / "rows.json").write_text(json.dumps({"version": 2, "rows": edited(ROWS, 3, text="other")}))
    dsroundtrip.verify(tmp_path / "hub", stored(ROWS, tmp_path), out=tmp_path / "out")
    assert differences(tmp_path / "out") == [(3, "text", "value")]


PLAIN_CARD = "configs:\n- config_name: default\n  data_files: rows*"
EXACT_CHATS = json.loads(json.dumps(CHATS).replace("47.5", "47.123456789012"))


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("rows.jsonl", CHATS, None),
        ("rows.jsonl", EXACT_CHATS, "datasets-load-json-floats"),
        ("rows.csv", [{"id": 1, "country": "NO"}, {"id": 2, "country": "NA"}], "datasets-load-csv-missing-words"),
    ],
)
def test_text_files_with_a_card_hold_what_load_dataset_makes_of_them(tmp_path, name, rows, cause):
    file = stored(rows, tmp_path / "hub", name)
    write_card(tmp_path / "hub", PLAIN_CARD)
    run = dsroundtrip.verify(tmp_path / "hub", rows)
    assert [one.regression for one in run.findings] == ([cause] if cause else [])
    assert all(one.remedy for one in run.findings)
    assert dsroundtrip.verify(file, tmp_path / "hub").exit_status == 0


def test_text_files_that_load_dataset_cannot_join_are_not_readable(tmp_path):
    stored(ROWS, tmp_path)
    (tmp_path / "rows2.jsonl").write_text(json.dumps({**ROWS[0], "late": 1}))
    write_card(tmp_path, PLAIN_CARD)
    (finding,) = dsroundtrip.verify(tmp_path).findings
    assert finding.kind == "unreadable" and "late" in finding.message


def test_text_files_without_a_card_are_loaded_where_the_adapter_is_datasets(tmp_path):
    file = stored(EXACT_CHATS, tmp_path / "odd [name]")
    assert dsroundtrip.verify(file, EXACT_CHATS).exit_status == 0
    run = dsroundtrip.verify(file, EXACT_CHATS, adapter="datasets")
    assert [one.regression for one in run.findings] == ["datasets-load-json-floats"]
    assert dsroundtrip.verify(stored(ROWS, tmp_path, "rows.tsv"), ROWS, adapter="datasets").exit_status == 0


def test_text_files_that_load_dataset_lacks_a_package_to_unpack_are_not_judged(tmp_path):
    if "zstd" in pytest.importorskip("fsspec").available_compressions():
        pytest.skip("a zstd package is installed")
    stored(ROWS, tmp_path, "rows.jsonl.zst")
    write_card(tmp_path, PLAIN_CARD)
    with pytest.raises(DsroundtripError, match="needs a zstd package"):
        dsroundtrip.verify(tmp_path)
    with pytest.raises(DsroundtripError, match="Leave out --adapter parquet"):
        dsroundtrip.verify(tmp_path, adapter="parquet")


def test_what_load_dataset_rounded_is_not_blamed_on_map(tmp_path):
    source = stored(EXACT_CHATS, tmp_path / "source")
    datasets.load_dataset(str(source.parent), cache_dir=tmp_path / "cache").save_to_disk(tmp_path / "saved")
    for name in ("saved", "cache"):
        (finding,) = dsroundtrip.verify(tmp_path / name, source).findings
        assert (finding.regression, finding.rows_affected) == ("datasets-load-json-floats", 22)
    assert "datasets-load-json-floats" in dsroundtrip.verify(tmp_path / "saved").regressions


def test_floats_that_a_declared_json_feature_rounded_have_their_cause(tmp_path):
    rows = [{"meta": {"score": number + 0.123456789012}} for number in range(5)]
    dataset = datasets.Dataset.from_list(rows, features=datasets.Features({"meta": datasets.Json()}))
    dataset.to_parquet(tmp_path / "rows.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    run = dsroundtrip.verify(tmp_path / "saved", rows, allow=["datasets-json-feature-floats"])
    assert run.exit_status == 0 and "json.dumps" in run.findings[0].remedy
    run = dsroundtrip.verify(tmp_path / "rows.parquet", rows)
    assert {one.regression for one in run.findings} == {"datasets-json-feature-floats"}


@pytest.mark.parametrize(
    ("shown", "fields"),
    [
        ({"columns": ["id"]}, {"score"}),
        ({"columns": ["id"], "output_all_columns": True}, set()),
        ({"type": "pandas"}, set()),
        ({"type": "torch", "columns": ["score"], "output_all_columns": True}, {"score"}),
    ],
)
def test_a_saved_format_applies(tmp_path, shown, fields):
    rows = [{"id": number, "score": number + 0.1} for number in range(5)]
    datasets.Dataset.from_list(rows).with_format(**shown).save_to_disk(tmp_path / "saved")
    run = dsroundtrip.verify(tmp_path / "saved", stored(rows, tmp_path), allow=["converts"])
    assert (run.exit_status, set(run.verification.fields) - {"id"}) == (int(bool(fields)), fields)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda state: state["_data_files"].pop(1), "lists only 2 of the 3 files"),
        (lambda state: state["_data_files"].append(state["_data_files"][0]), "more than once"),
        (lambda state: state.pop("_fingerprint"), "load_from_disk cannot open it: KeyError"),
    ],
)
def test_a_wrong_state_is_seen_without_a_source(tmp_path, edit, words):
    file = stored(ROWS, tmp_path, "saved") / "state.json"
    state = json.loads(file.read_text())
    edit(state)
    file.write_text(json.dumps(state))
    run = dsroundtrip.verify(file.parent)
    assert run.exit_status == 1 and words in run.findings[0].message


def test_pandas_does_the_reading_where_it_is_named(tmp_path):
    pytest.importorskip("pandas")
    rows = [{"whole": 1, "large": 2**53 + 1}, {"whole": 2, "large": None}]
    sides = stored(rows, tmp_path, "rows.parquet"), stored(rows, tmp_path)
    assert dsroundtrip.verify(*sides).exit_status == 0
    run = dsroundtrip.verify(*sides, adapter="pandas")
    assert (run.exit_status, set(run.verification.fields)) == (1, {"large"})


def test_polars_does_the_reading_where_it_is_named(tmp_path):
    pytest.importorskip("polars")
    # polars has no type for such a decimal.
    pq.write_table(pa.table({"x": pa.array([10**50], pa.decimal256(60))}), file := tmp_path / "wide.parquet")
    assert dsroundtrip.verify(file, file).exit_status == 0
    assert dsroundtrip.verify(file, file, adapter="polars").exit_status == 1
    assert dsroundtrip.verify(stored(ROWS, tmp_path, "parts"), stored(ROWS, tmp_path), adapter="polars").ok
