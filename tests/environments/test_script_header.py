"""A script's header pins what the script needs, and `uv run` builds no more than that."""

import re
import sys
import tomllib
from pathlib import Path

import pytest
import uv

import toy_package as toy
from dsroundtrip.adapters.registry import BUILTIN
from dsroundtrip.engine.scripts.header import header
from dsroundtrip.runtime.environments.building import CellSpec, Environment
from dsroundtrip.runtime.environments.resolving import TORCH

EVERYTHING = ["litdata", "zstd", "datasets", "pyarrow", "pandas", "polars", "torch", "jax", "numpy"]
SUBJECT = ("--adapter", "store.py", "--samples", "rows.jsonl")


def script_of(user):
    return user.out / "repro" / f"{user.finding('value')['id']}.py"


def run_with_uv(user, index, script):
    user.variables |= {"UV_DEFAULT_INDEX": index.url, "UV_PYTHON": sys.executable}
    del user.variables["UV_NO_CONFIG"]  # It would make uv skip the header's own settings.
    return user.run("run", script, status=1, command=[uv.find_uv_bin()])


def pinned(script):
    block = re.search(r"^# /// script\n(.*?)^# ///$", script, re.MULTILINE | re.DOTALL)[1]
    return {re.split("[= ]", pin)[0] for pin in tomllib.loads(re.sub("(?m)^# ", "", block))["dependencies"]}


@pytest.mark.parametrize(
    ("adapter", "code", "more"),
    [
        ("datasets", "import datasets\nrows = [{'torch': 'jax'}]", {"datasets", "pandas"}),
        ("datasets", 'import datasets\nread(path).with_format("torch", dtype=None)', {"datasets", "pandas", "torch"}),
        ("datasets", 'import datasets\nread(path).with_format("polars")', {"datasets", "pandas", "polars"}),
        ("parquet", "import pyarrow as pa\nimport torch", {"pandas", "torch"}),
        ("arrow-tensor", "import pyarrow as pa", {"pandas"}),
        ("arrow-tensor", 'read_in_new_process(path, "datasets", "pyarrow")', {"pandas", "datasets"}),
        ("litdata", "from litdata import StreamingDataset", {"litdata", "torch", "zstd"}),
    ],
)
def test_a_built_in_adapter_pins_what_its_script_uses_and_what_decides_the_fault(adapter, code, more):
    environment = Environment(CellSpec("cell"), Path("python"), "3.11.0", dict.fromkeys(EVERYTHING, "1"))
    text = header(BUILTIN[adapter], environment, code, [])
    assert pinned(text) == {"numpy", "pyarrow", *more}
    assert ("--torch-backend cpu" in text) == ("torch" in more)


@pytest.mark.parametrize("needs_torch", [None, "adapter", "library"])
def test_uv_runs_a_script_with_no_package_that_it_does_not_need(user, index, needs_torch):
    index.add("torch", TORCH.partition("==")[2] + "+cpu"), index.add("torch", "99", "2021-01-01")
    index.add("torchvision", "1", "2021-01-01")
    requires = ["torchvision", *["torch"] * (needs_torch == "library")]
    index.add(toy.NAME, "1", requires=requires, source=toy.source("1", toy.NONE_TO_ZERO))
    user.file("store.py", toy.ADAPTER + "def later():\n    import torch\n" * (needs_torch == "adapter"))
    pins = ("--with", f"{toy.NAME}==1", "--with", TORCH)
    user.file("pyproject.toml", "[tool.dsroundtrip]\nas_of = 2022-01-01")
    user.run("check", *pins, *SUBJECT, status=1)
    script = script_of(user)
    assert "The fault is there." in run_with_uv(user, index, script)
    built = {path.name for path in user.folder.glob("cache/uv/environments*/*/lib/*/site-packages/torch*-info")}
    assert built == ({"torch-{}+cpu.dist-info".format(TORCH.partition("==")[2])} if needs_torch else set())
    assert not needs_torch or "--torch-backend cpu" in script.read_text()


def test_a_script_says_how_to_give_it_a_credential(user, index, serve):
    private = serve(private=True)
    path = private.add(toy.NAME, "1", source=toy.source("1", toy.NONE_TO_ZERO))
    user.run("check", "--with", f"{toy.NAME} @ http://me:{toy.TOKEN}@{private.host}{path}", *SUBJECT, status=1)
    script = script_of(user)
    assert "write ${NAME} in place of ****" in script.read_text()
    script.write_text(script.read_text().replace("****", "${NAME}"))
    user.variables["NAME"] = f"me:{toy.TOKEN}"
    assert "The fault is there." in run_with_uv(user, index, script)
