"""hf:// through huggingface_hub's own client, from a small Hub on 127.0.0.1."""

import json
import os
import subprocess
import sys

import pytest

import hub_server
from verify.hub_folders import touch, write_card

pytest.importorskip("huggingface_hub")

URL = f"hf://datasets/{hub_server.REPOSITORY}"
TRAIN = [f"data/train-0000{number}-of-00004.csv" for number in range(3)]
WRONG_TOKEN = "hf_anotherDummyToken00000000"
FOUND = [("", ""), ("@main", "/"), ("", "/data"), ("@main", "/*/train-*")]
NOT_FOUND = [
    ("/other", hub_server.TOKEN, "there is no file or folder"),
    ("-2", hub_server.TOKEN, "there is no repository"),
    ("", WRONG_TOKEN, "access to it failed (HTTP 401"),
]
# In a process of its own, since the client fixes the Hub's address when it is imported.
LOCATE = """
import json, os, pathlib, sys
from dsroundtrip import DsroundtripError
from dsroundtrip.runtime.sources.locating import locate_split

for url, os.environ["HF_TOKEN"] in json.loads(sys.argv[1]):
    try:
        source = locate_split(url, pathlib.Path.cwd(), "train")
        print(json.dumps([source.paths, source.gaps, source.requires]))
    except DsroundtripError as error:
        print(json.dumps(str(error)))
"""


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """By URL and token."""
    folder = tmp_path_factory.mktemp("hub")
    write_card(touch(folder, *TRAIN, "data/test.csv", ".gitattributes"), "configs:\n- data_dir: data")
    asked = [(URL + revision + rest, hub_server.TOKEN) for revision, rest in FOUND]
    asked += [(URL + rest, token) for rest, token, _ in NOT_FOUND]
    with hub_server.serving(folder) as address:
        variables = os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path_factory.mktemp("home"))}
        variables |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
        variables |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        lines = subprocess.check_output([sys.executable, "-c", LOCATE, json.dumps(asked)], env=variables).splitlines()
    return dict(zip(asked, map(json.loads, lines), strict=True))


@pytest.mark.parametrize(("revision", "rest"), FOUND)
def test_a_split_is_found_on_every_page_of_the_listing(answers, revision, rest):
    paths, (gap,), requires = answers[URL + revision + rest, hub_server.TOKEN]
    assert paths == [f"{URL}{revision}/{name}" for name in TRAIN]
    assert "only 3 are there" in gap and requires == ["huggingface-hub"]


@pytest.mark.parametrize(("rest", "token", "words"), NOT_FOUND)
def test_what_is_absent_is_told_from_what_is_refused(answers, rest, token, words):
    assert words in answers[URL + rest, token] and token not in answers[URL + rest, token]
