"""With nothing set, torch is the CPU build, and uv provides a Python that the machine lacks.

uv has the addresses of two indexes built in. The real uv runs here behind a script that gives it ours in their place.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading

import pytest
import uv as real_uv

import toy_package as toy
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import cpu_torch, pythons, uv
from dsroundtrip.runtime.environments.building import CellSpec, prepare
from dsroundtrip.runtime.environments.resolving import TORCH
from projects import ROOT

RELEASE = TORCH.partition("==")[2]
VERSION = pythons.HOST
# uv wants this first line in the build variables of a Python that it installs.
HEADER = "# system configuration generated and used by the sysconfig module"
UV = """\
#!/bin/bash
export UV_DEFAULT_INDEX="${{UV_DEFAULT_INDEX:-${{UV_INDEX_URL:-{ordinary}}}}}" UV_HTTP_RETRIES=0
arguments=()
while [ $# -gt 0 ]; do
    if [ "$1 $2" = "--torch-backend cpu" ]; then arguments+=(--index {cpu}); shift; else arguments+=("$1"); fi
    shift
done
if [ -n "$UV_TORCH_BACKEND" ]; then export UV_INDEX={backend}; unset UV_TORCH_BACKEND; fi
if [ -n "$HOST_PYTHON" ] && [[ "${{arguments[*]}}" = *"pip compile"* ]] && ! ls "$UV_PYTHON_INSTALL_DIR"/cpython*; then
    arguments+=(--python-version "$HOST_PYTHON")
fi &>/dev/null
exec {uv} "${{arguments[@]}}"
"""


@pytest.fixture
def cpu(with_uv_files, index, serve, monkeypatch):
    """The index of the CPU torch, on a machine where no index is set."""
    cpu, backend = serve(), serve()
    cpu.add("torch", f"{RELEASE}+cpu"), backend.add("torch", f"{RELEASE}+cu126")
    index.add("torch", RELEASE, requires=["nvidia-cublas"]), index.add("nvidia-cublas", "1")
    index.add("library", "1", requires=["torch", "torchvision"])
    text = UV.format(ordinary=index.url, cpu=cpu.url, backend=backend.url, uv=real_uv.find_uv_bin())
    (script := with_uv_files.file("uv", text)).chmod(0o755)
    monkeypatch.setattr(real_uv, "find_uv_bin", lambda: str(script))
    monkeypatch.setattr(cpu_torch, "_unreachable", threading.Event())
    monkeypatch.delenv("PIP_INDEX_URL")
    return cpu


def test_torch_is_the_cpu_build(cpu, built):
    assert built("library") == {"library": "1", "torch": f"{RELEASE}+cpu"}


def test_uv_takes_the_option_that_asks_for_it(index, built, monkeypatch):
    """With no script between. It is offline, and has no torch to look for."""
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_FIND_LINKS", str(index.folder))
    monkeypatch.setattr(cpu_torch.indexes, "are_set", lambda: False)
    assert cpu_torch.preferring_cpu(list, print) == ["--torch-backend", "cpu"]
    assert built() == {}


@pytest.mark.parametrize(
    "where", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "PIP_FIND_LINKS", "UV_TORCH_BACKEND", "uv.toml", "requirements"]
)
def test_a_users_index_or_backend_decides_instead(cpu, index, with_uv_files, built, monkeypatch, where):
    if where == "uv.toml":
        with_uv_files.file(where, f"[[index]]\nurl = '{index.url}'")
    elif where != "requirements":
        monkeypatch.setenv(
            where, {"PIP_FIND_LINKS": str(index.folder), "UV_TORCH_BACKEND": "cu126"}.get(where, index.url)
        )
    found = built("library", constraints=(f"--extra-index-url {index.url}",) if where == "requirements" else ())
    assert found["torch"] == (f"{RELEASE}+cu126" if where == "UV_TORCH_BACKEND" else RELEASE)
    assert cpu.asked == []


@pytest.mark.parametrize("failing", ["/simple/torch/", ".whl"])
def test_where_its_index_cannot_be_reached_the_run_says_so_once(cpu, built, failing):
    cpu.hangs_up_on, said = failing, []
    assert built("library", say=said.append)["torch"] == built("torch", say=said.append)["torch"] == RELEASE
    assert said.count("The index of the CPU torch cannot be reached, so the ordinary index is used.") == 1
    assert any("several GB of CUDA" in line for line in said)


def test_a_release_that_only_the_ordinary_index_has_comes_from_there(cpu, index, built):
    index.add("torch", "1.0")
    said = []
    assert built("torch==1.0", say=said.append) == {"torch": "1.0"}
    assert "does not offer what is needed" in said[0]
    assert built("torch") == {"torch": f"{RELEASE}+cpu"}


def test_another_packages_failure_is_not_put_down_to_that_index(cpu, built):
    said = []
    with pytest.raises(DsroundtripError, match="absent was not found"):
        built("library", "absent", say=said.append)
    assert said == []


@pytest.mark.parametrize("is_reachable", [True, False])
def test_the_libraries_of_the_tests_are_installed_by_the_same_rule(cpu, tmp_path, monkeypatch, capsys, is_reachable):
    cpu.hangs_up_on = None if is_reachable else "/simple/torch/"
    uv.run(["venv", "--no-project", "--python", sys.executable, str(tmp_path / "session")], "no environment")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "session/bin/python"))
    cpu_torch.install(["library", TORCH])
    (torch,) = tmp_path.glob("session/lib/*/site-packages/torch*.dist-info")
    assert ("+cpu" in torch.name) == is_reachable
    assert ("cannot be reached" in capsys.readouterr().out) != is_reachable


@pytest.fixture
def downloads(index, serve, tmp_path, monkeypatch):
    """The server of uv's Pythons, on a machine that has none. Its one archive starts the Python of the tests."""
    server = serve()
    members = {
        f"python/bin/python{VERSION}": f'#!/bin/sh\nexec {os.path.realpath(sys.executable)} "$@"\n',
        f"python/lib/python{VERSION}/_sysconfigdata_.py": f"{HEADER}\nbuild_time_vars = {{}}\n",
    }
    with tarfile.open(server.folder / "python.tar.gz", "w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    server.uploaded["python.tar.gz"] = None
    listed = uv.run(["python", "list", "--only-downloads", "--offline", "--output-format=json", VERSION], "no list")
    like = json.loads(listed)[0]
    entry = {"name": "cpython", "arch": {"family": like["arch"]}, "os": like["os"], "libc": like["libc"]}
    entry |= dict(zip(("major", "minor", "patch"), sys.version_info, strict=False))
    entry["url"] = f"http://{server.host}/python.tar.gz"
    (tmp_path / "pythons.json").write_text(json.dumps({"ours": entry}))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS_JSON_URL", str(tmp_path / "pythons.json"))
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(tmp_path / "pythons"))
    monkeypatch.setenv("UV_PYTHON_PREFERENCE", "only-managed")
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "no-pyenv"))
    monkeypatch.setattr(pythons, "HOST", "3.99")
    return server


def test_uv_provides_a_cells_python_once(downloads):
    said = []
    for name in ("one", "two"):
        assert prepare(CellSpec(name, python=VERSION), said.append).python.startswith(f"{VERSION}.")
    assert downloads.asked == ["/python.tar.gz"]
    assert said == [f"Python {VERSION} is not on this machine, so uv downloads it.", "Building the environment for one"]


@pytest.mark.parametrize("obstacle", ["unreachable", "never", "manual"])
def test_where_uv_cannot_or_may_not_the_error_says_what_to_do(downloads, built, monkeypatch, obstacle):
    if obstacle == "unreachable":
        downloads.hangs_up_on = ".tar.gz"
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    else:
        monkeypatch.setenv("UV_PYTHON_DOWNLOADS", obstacle)
    with pytest.raises(DsroundtripError, match=f"Python {VERSION} is needed.* Install it, and put it on the PATH"):
        built(python=VERSION)
    assert bool(downloads.asked) == (obstacle == "unreachable")


def test_a_host_that_is_too_new_for_torch_gives_way_to_the_usual_python(downloads, cpu, built, monkeypatch):
    cpu.uploaded.clear()
    own = "cp" + VERSION.replace(".", "")
    cpu.add("torch", f"{RELEASE}+cpu", tag=f"{own}-none-any")
    monkeypatch.setattr(pythons, "USUAL", VERSION)
    monkeypatch.setenv("HOST_PYTHON", pythons.HOST)
    said = []
    assert built("library", say=said.append)["torch"] == f"{RELEASE}+cpu"
    assert said[0] == f"cell uses Python {VERSION}, since its torch has no wheel for Python 3.99."


@pytest.mark.skipif(VERSION != pythons.USUAL, reason="the archive holds another Python than nox asks for")
@pytest.mark.parametrize("is_reachable", [True, False])
def test_nox_has_uv_provide_the_python_or_fails(downloads, tmp_path, is_reachable):
    """Our noxfile, in a project that needs no other package. nox would find the Python that it runs on."""
    downloads.hangs_up_on = None if is_reachable else ".tar.gz"
    project = toy.tree(tmp_path / "project", "1")
    shutil.copy(ROOT / "noxfile.py", project)
    (project / "dsroundtrip").write_text('#!/bin/sh\necho "ran $1 in $VIRTUAL_ENV"\n')
    (project / "dsroundtrip").chmod(0o755)
    done = subprocess.run(
        [sys.executable, "-m", "nox", "-s", "matrix", "--download-python", "always"],
        cwd=project,
        env=os.environ | {"PATH": f"{project}:{os.environ['PATH']}", "UV_HTTP_RETRIES": "0"},
        capture_output=True,
        text=True,
    )
    assert downloads.asked == ["/python.tar.gz"]
    assert (done.returncode == 0) == is_reachable, done.stderr
    assert (f"ran matrix in {project}/.nox/matrix" in done.stdout) == is_reachable
