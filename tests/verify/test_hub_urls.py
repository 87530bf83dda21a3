"""hf:// through huggingface_hub's own client, from a small Hub on 127.0.0.1."""

import pytest

import hub_server
from dsroundtrip import DsroundtripError
from dsroundtrip.runtime.sources.locating import locate, locate_split
from verify.hub_folders import touch, write_card

constants = pytest.importorskip("huggingface_hub.constants")

URL = f"hf://datasets/{hub_server.REPOSITORY}"
TRAIN = [f"data/train-0000{number}-of-00004.csv" for number in range(3)]


@pytest.fixture(autouse=True)
def _hub(tmp_path, monkeypatch):
    write_card(touch(tmp_path, *TRAIN, "data/test.csv", ".gitattributes"), "configs:\n- data_dir: data")
    with hub_server.serving(tmp_path) as address:
        # The client read its variables when it was imported.
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        for name, value in {"HF_ENDPOINT": address, "HF_TOKEN": hub_server.TOKEN, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield


@pytest.mark.parametrize(("revision", "rest"), [("", ""), ("@main", "/"), ("", "/data"), ("@main", "/*/train-*")])
def test_a_split_is_found_on_every_page_of_the_listing(tmp_path, revision, rest):
    source = locate_split(URL + revision + rest, tmp_path, "train")
    assert source.paths == [f"{URL}{revision}/{name}" for name in TRAIN]
    assert "only 3 are there" in source.gaps[0] and source.requires == ["huggingface-hub"]


@pytest.mark.parametrize(
    ("rest", "token", "words"),
    [
        ("/other", hub_server.TOKEN, "there is no file or folder"),
        ("-2", hub_server.TOKEN, "there is no repository"),
        ("", "hf_anotherDummyToken00000000", "access to it failed .HTTP 401"),
    ],
)
def test_what_is_absent_is_told_from_what_is_refused(tmp_path, monkeypatch, rest, token, words):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(DsroundtripError, match=words) as caught:
        locate(URL + rest, tmp_path)
    assert token not in str(caught.value)
