"""Folders that datasets wrote, with several configs, and on an object store."""

import pytest

from dsroundtrip import DsroundtripError
from verify.datasets_on_disk import edited, stored, table
from verify.hub_folders import push, write_card
from verify.media_files import assert_damaged, assert_intact, cut, picture, said

datasets = pytest.importorskip("datasets")

ROWS = table(30)


def pushed(folder):
    pictures = [{"image": {"bytes": picture(number), "path": None}} for number in range(6)]
    features = datasets.Features({"image": datasets.Image()})
    push(datasets.Dataset.from_list(ROWS), folder, "en", "train")
    push(datasets.Dataset.from_list(ROWS[:9]), folder, "en", "test")
    for is_default in (False, True):  # datasets cannot take the default from a lone config.
        push(datasets.Dataset.from_list(pictures, features=features), folder, "pictures", "train", is_default)
    return folder, pictures


def test_each_config_that_was_pushed_is_verified_alone(tmp_path):
    folder, pictures = pushed(tmp_path / "hub")
    with pytest.raises(DsroundtripError, match="en/train, en/test, pictures/train"):
        assert_intact(folder)
    assert_intact(folder, ROWS[:9], split="en/test")
    assert_intact(folder, pictures, split="train")
    assert_damaged("other", folder, edited(ROWS, 4, text="other"), split="en/train")
    cut(folder / "pictures/train-00001-of-00003.parquet", -9)
    assert_damaged("train-00001-of-00003", folder, split="pictures/train")
    (folder / "en/train-00002-of-00003.parquet").unlink()
    assert_damaged("only 2 are there", folder, split="en/train")


def test_a_hub_folder_is_read_from_s3(tmp_path, s3):
    folder, pictures = pushed(tmp_path / "hub")
    run = assert_damaged("pixels", s3.upload(folder), edited(pictures, 2, image=picture(9)), split="pictures/train")
    assert (run.verification.compared, run.verification.changed) == (6, 1)


@pytest.mark.parametrize("name", ["rows.jsonl.gz", "[1]rows.csv"])
def test_text_files_with_a_card_are_streamed_from_s3(tmp_path, s3, name):
    rows = [{"id": number, "text": f"row {number}"} for number in range(9)]
    (tmp_path / "hub/en").mkdir(parents=True)
    stored(rows, tmp_path, name.removeprefix("[1]")).rename(tmp_path / "hub/en" / name)
    write_card(tmp_path / "hub", "configs:\n- config_name: en\n  data_dir: en")
    url = s3.upload(tmp_path / "hub")
    assert assert_damaged("other", url, edited(rows, 4, text="other")).verification.changed == 1
    s3.answer(403, "rows.")
    with pytest.raises(DsroundtripError, match="not checked"):
        assert_intact(url)


def test_a_saved_dataset_is_read_from_s3(tmp_path, s3):
    datasets.DatasetDict(train=datasets.Dataset.from_list(ROWS)).save_to_disk(
        tmp_path / "saved", num_shards={"train": 3}
    )
    assert_intact(url := s3.upload(tmp_path / "saved"), ROWS)
    name = "saved/train/data-00001-of-00003.arrow"
    s3.put(name, s3.get(name)[:-8])
    s3.delete("saved/train/data-00002-of-00003.arrow")
    assert "data-00002-of-00003.arrow" in said(assert_damaged("data-00001-of-00003.arrow is cut off", url))
