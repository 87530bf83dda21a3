"""Folders of images and sounds, and columns that hold such files."""

import csv
import importlib
import random
from pathlib import Path

import pytest

import dsroundtrip
from dsroundtrip import DsroundtripError
from dsroundtrip.worker.reading.media import SUFFIXES_OF
from verify.datasets_on_disk import differences, edited, pa, pq, snapshot
from verify.hub_folders import write_card
from verify.media_files import (
    assert_damaged,
    assert_intact,
    cut,
    picture,
    said,
    sound,
    write_files,
    write_lines,
    write_tars,
)

datasets = pytest.importorskip("datasets")

PETS = {f"{('cat', 'dog')[n // 3]}/{n}.png": picture(n) for n in range(6)}
CLIPS = {f"{n}.wav": sound(n) for n in range(6)}


def loaded(folder, split="train"):
    return datasets.load_dataset("imagefolder", data_dir=str(folder), split=split, cache_dir=folder.parent / "cache")


def write_metadata(rows, file):
    if file.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), file)
    elif file.suffix == ".jsonl":
        write_lines(rows, file)
    else:
        with file.open("w", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def clips_folder(folder):
    write_files(folder, CLIPS)
    write_metadata([{"file_name": clip, "text": f"say {clip}"} for clip in CLIPS], folder / "metadata.csv")
    return folder


def with_feature(feature, entries):
    """Arrow data, since datasets' own way to take a sound needs a decoder."""
    features = datasets.Features({"audio": feature, "text": datasets.Value("string")})
    rows = [{"audio": entry, "text": f"say {name}"} for name, entry in zip(CLIPS, entries, strict=True)]
    return pa.Table.from_pylist(rows, features.arrow_schema)


def test_we_take_the_files_that_load_dataset_takes():
    for feature, suffixes in SUFFIXES_OF.items():
        name = f"{feature.lower()}folder"
        module = importlib.import_module(f"datasets.packaged_modules.{name}.{name}")
        assert suffixes == set(getattr(module, f"{feature}Folder").EXTENSIONS)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 12, 13])
def test_our_rows_are_those_of_load_dataset(tmp_path, monkeypatch, seed):
    pick, folder = random.Random(seed), tmp_path / "images"
    monkeypatch.setattr("dsroundtrip.adapters.datasets.media_folders._MOST_SINGLE_ROWS", pick.choice([0, 100]))
    splits = pick.choice([[""], ["train"], ["train", "test"]])
    metadata = [None, None, None, None, "metadata.csv", "metadata.jsonl", "metadata.parquet"][seed % 7]
    classes = [["b", "a", "a-b"], ["b", "a", "c"], [""], ["a", "b/deeper"]][seed % 7 if not metadata else seed % 3]
    for split in splits:
        names = [str(Path(pick.choice(classes), f"{n}.{pick.choice(['png', 'PNG', 'jpg'])}")) for n in range(8, 13)]
        write_files(folder / split, {name: picture(pick.random()) for name in names} | {"notes.md": b"", ".x.png": b""})
        pick.shuffle(names)
        rows = [{"n": n, "file_name": name, "text": pick.choice(["NA", "a,b"])} for n, name in enumerate(names)]
        if metadata and metadata != "metadata.csv" and seed > 6:
            rows = [{"n": n, "left_file_name": name, "all_file_names": names[: n + 1]} for n, name in enumerate(names)]
        if metadata:
            write_metadata(
                [{**row, "text": "b"} if "text" in row and not row["n"] else row for row in rows],
                folder / split / metadata,
            )
    split = pick.choice(splits) or "train"
    assert assert_intact(folder, list(loaded(folder, split)), split=split).verification.compared == 5


def test_an_image_folder_is_what_was_made_of_it(tmp_path):
    folder = write_files(tmp_path / "pets", PETS)
    before = snapshot(folder)
    loaded(folder).save_to_disk(tmp_path / "saved")
    loaded(folder).to_parquet(tmp_path / "pets.parquet")
    samples = [{"__key__": f"{n}", "png": content, "cls": n // 3} for n, content in enumerate(PETS.values())]
    copies = [tmp_path / "saved", write_tars(samples, tmp_path / "tars")]
    for copy in (*copies, tmp_path / "pets.parquet"):
        assert_intact(copy, folder)
        assert_intact(folder, copy, unordered=True)
    assert_intact(*copies)
    assert_intact(f"{folder}/*/*.png", copies[0])
    assert snapshot(folder) == before
    (folder / "dog/4.png").write_bytes(picture(4, compress_level=0))
    assert_intact(folder, copies[0])
    (folder / "dog/4.png").write_bytes(picture(9))
    for copy in copies:
        run = assert_damaged("pixels differ", folder, copy, out=tmp_path / "out")
        assert differences(tmp_path / "out") == [(4, "image", "value")]
        assert run.findings[0].damaged_rows[0].file.endswith("dog/4.png")
    cut(folder / "dog/4.png", 100)
    assert_damaged("dog/4.png cannot be decoded", folder)
    assert_damaged("dog/4.png cannot be decoded", folder, copies[0])
    (folder / "dog/4.png").unlink()
    assert assert_damaged("is missing", folder, copies[0]).verification.missing == 1
    (folder / "dog").rename(folder / "cow")
    assert_damaged("cow", folder, copies[0])


def test_the_files_of_an_audio_folder_are_held_against_its_metadata(tmp_path):
    folder = clips_folder(tmp_path / "clips")
    assert assert_intact(folder).verification.compared == 6
    write_files(folder, {"extras/jingle.wav": sound(7)})
    assert "jingle.wav" in said(assert_intact(folder))
    write_files(folder, {"6.wav": sound(6)})
    assert_damaged("6.wav", folder)
    (folder / "6.wav").unlink()
    cut(folder / "2.wav", 300)
    write_files(folder, {"3.wav": bytes(444), "4.wav": b"version https://git-lfs.github.com/spec/v1\nsize 444\n"})
    assert assert_damaged("2.wav is cut off", folder).verification.unreadable == 3
    (folder / "2.wav").unlink()
    assert_damaged("2.wav", folder)


def test_metadata_that_load_dataset_refuses_is_not_intact(tmp_path):
    folder = clips_folder(tmp_path / "clips")
    write_files(tmp_path, {"outside.wav": sound(1)})
    write_metadata([{"file_name": name} for name in (*CLIPS, "../outside.wav")], folder / "metadata.csv")
    assert_damaged("no path inside its folder", folder)
    write_metadata([{"name": name} for name in CLIPS], folder / "metadata.csv")
    assert_damaged("has no column file_name", folder)
    write_lines([], folder / "metadata.jsonl")
    with pytest.raises(DsroundtripError, match="takes only one kind"):
        dsroundtrip.verify(folder)


FORMS = [
    str,
    Path,
    Path.read_bytes,
    lambda file: {"bytes": file.read_bytes(), "path": str(file)},
    lambda file: {"bytes": None, "path": str(file)},
    lambda file: {"path": str(file)},
]


def test_sounds_are_compared_as_files_however_a_source_gives_them(tmp_path):
    folder = clips_folder(tmp_path / "clips")
    rows = [{"audio": form(folder / name), "text": f"say {name}"} for form, name in zip(FORMS, CLIPS, strict=True)]
    entries = [{"bytes": content, "path": name} for name, content in CLIPS.items()]
    pq.write_table(with_feature(datasets.Audio(), entries), file := tmp_path / "clips.parquet")
    assert_intact(folder, rows)
    assert_intact(file, rows[::-1], unordered=True)
    pq.write_table(with_feature(datasets.Audio(), edited(entries, 3, bytes=sound(9))), file)
    dsroundtrip.verify(file, rows, out=tmp_path / "out")
    assert differences(tmp_path / "out") == [(3, "audio", "value")]


@pytest.mark.parametrize("feature", [datasets.Audio(), datasets.Pdf()])
def test_a_path_may_become_a_bare_name_and_no_other_name(tmp_path, feature):
    folder = clips_folder(tmp_path / "clips")
    paths = with_feature(feature, [{"bytes": None, "path": str(folder / name)} for name in CLIPS])
    pq.write_table(paths, source := tmp_path / "paths.parquet")
    datasets.Dataset(paths).save_to_disk(saved := tmp_path / "saved")
    assert_intact(saved, source)
    assert_intact(saved, folder)
    assert_intact(saved)
    entries = [{"bytes": content, "path": name} for name, content in CLIPS.items()]
    pq.write_table(with_feature(feature, edited(entries, 1, path="other.wav")), file := tmp_path / "clips.parquet")
    assert_damaged("other.wav", file, source)
    pq.write_table(with_feature(feature, edited(entries, 1, bytes=sound(1)[:99])), file)
    assert_damaged("1.wav is cut off", file)
    (folder / "3.wav").unlink()
    assert_damaged("3.wav", source)
    assert dsroundtrip.verify(saved, source).exit_status == 2


def test_images_that_are_the_same_files_are_not_decoded(tmp_path, monkeypatch):
    folder = write_files(tmp_path / "pets", PETS)
    rows = [{"views": [{"image": str(folder / name)}]} for name in PETS]
    features = datasets.Features({"views": datasets.List({"image": datasets.Image()})})
    datasets.Dataset.from_list(rows, features=features).save_to_disk(tmp_path / "saved")
    source = write_lines(rows, tmp_path / "rows.jsonl")
    decoded, decode = [], datasets.Image.decode_example
    monkeypatch.setattr(datasets.Image, "decode_example", lambda *given, **more: decoded.append(1) or decode(*given))
    assert_intact(tmp_path / "saved", source)
    assert not decoded
    (folder / "cat/1.png").write_bytes(picture(1, compress_level=0))
    assert_intact(tmp_path / "saved", source)
    assert len(decoded) == 1
    (folder / "cat/1.png").write_bytes(picture(8))
    assert_damaged("pixels differ", tmp_path / "saved", source)


def test_a_table_may_name_files_from_its_own_folder_and_not_from_the_web(tmp_path):
    folder = write_files(tmp_path / "pets", PETS)
    write_metadata([{"image": f"pets/{name}", "label": int("dog" in name)} for name in PETS], tmp_path / "pets.csv")
    assert_intact(folder, tmp_path / "pets.csv")
    with pytest.raises(DsroundtripError, match="https:// is not read"):
        dsroundtrip.verify(folder, [{"image": "https://127.0.0.1/0.png", "label": 0}])


def test_a_seal_holds_the_files_however_they_are_stored(tmp_path):
    folder = write_files(tmp_path / "pets", PETS)
    loaded(folder).save_to_disk(tmp_path / "saved")
    dsroundtrip.seal(folder, tmp_path / "pets.seal")
    assert_intact(tmp_path / "saved", tmp_path / "pets.seal")
    (folder / "dog/4.png").write_bytes(picture(9))
    assert dsroundtrip.verify(folder, tmp_path / "pets.seal").verification.damaged == 1


def test_a_cut_image_beside_a_sound_is_seen_without_a_source(tmp_path):
    schema = datasets.Features({"audio": datasets.Audio(), "image": datasets.Image()}).arrow_schema
    rows = [{"audio": {"bytes": sound(1)}, "image": {"bytes": picture(1)[:size]}} for size in (None, 100)]
    pq.write_table(pa.Table.from_pylist(rows, schema), tmp_path / "both.parquet")
    assert assert_damaged("row 1", tmp_path / "both.parquet").verification.unreadable == 1


def test_a_decoded_sound_is_not_held_against_a_file(tmp_path):
    folder = clips_folder(tmp_path / "clips")
    rows = [{"audio": {"array": [0.5], "sampling_rate": 16_000}, "text": f"say {name}"} for name in CLIPS]
    run = dsroundtrip.verify(folder, rows)
    assert run.exit_status == 2 and "audio was not compared" in run.unchecked[0]
    assert_damaged("other", folder, edited(rows, 2, text="other"))


def test_pictures_beside_other_data_are_not_its_rows(tmp_path):
    write_files(tmp_path / "data", {"test_plot.png": picture(1), "train_plot.png": picture(2)})
    rows = [{"id": 1}]
    write_lines(rows, tmp_path / "data" / "rows.jsonl")
    assert_intact(tmp_path / "data", rows)


def test_media_serve_as_samples(project):
    clips_folder(project.folder / "clips")
    entries = [{"bytes": content, "path": name} for name, content in CLIPS.items()]
    pq.write_table(with_feature(datasets.Audio(), entries), project.folder / "clips.parquet")
    write_files(project.folder / "pets", PETS)
    for adapter, name in (("parquet", "clips"), ("parquet", "clips.parquet"), ("datasets", "pets")):
        project.run("check", "--adapter", adapter, "--route", "default", "--samples", name, status=0)
        assert project.record["sources"] == {name: 6}


def test_media_folders_are_read_from_s3(tmp_path, s3):
    pets, clips = write_files(tmp_path / "pets", PETS), clips_folder(tmp_path / "clips")
    assert_intact(s3.upload(pets), pets)
    assert_intact(clips, url := s3.upload(clips))
    s3.put("clips/1.wav", sound(1)[:99])
    s3.delete("clips/2.wav")
    assert assert_damaged("clips/1.wav is cut off", url).verification.unreadable == 2


def test_a_cards_options_apply_to_a_media_folder(tmp_path, s3):
    folder = write_files(tmp_path / "pets", PETS)
    write_card(folder, "configs:\n- config_name: default\n  data_files: '*/*.png'\n  drop_labels: true")
    rows = [{"image": content} for content in PETS.values()]
    assert_intact(folder, rows)
    assert_damaged("pixels", s3.upload(folder), edited(rows, 1, image=picture(9)))


def test_captions_beside_the_images_belong_to_their_rows(tmp_path):
    files = {f"{n}.png": picture(n) for n in range(3)} | {"0.txt": b"caf\xc3\xa9\r\n", "2.txt": b"", "notes.txt": b""}
    folder, copy = write_files(tmp_path / "images", files), write_files(tmp_path / "copy", files)
    samples = [{"__key__": f"{n}", "png": picture(n)} for n in range(3)]
    samples = edited(edited(samples, 0, txt="café\r\n"), 2, txt="")
    assert_intact(write_tars(samples, tmp_path / "tars"), folder)
    assert_damaged("txt", write_tars(edited(samples, 0, txt="cafe"), tmp_path / "tars"), folder)
    assert_intact(copy, folder)
    (copy / "2.txt").write_text("other")
    assert assert_damaged("txt", copy, folder).verification.damaged == 1
