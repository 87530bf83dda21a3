"""An installed copy works outside the checkout, in a project whose own modules have our folders' names."""

import shutil
import subprocess
import sys

from dsroundtrip.runtime.environments import uv
from dsroundtrip.runtime.environments.bytecode import borrow_for
from projects import ROOT


def wheel(folder):
    uv.run(["build", "--wheel", "--out-dir", str(folder), str(ROOT)], "no wheel")
    return str(next(folder.glob("*.whl")))


def git_url(folder):
    """Of the files as they stand, committed or not."""
    for name in ("conformance", "strategies", "reports/dsroundtrip_reports"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--message", "Add the project"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return f"dsroundtrip @ git+{folder.as_uri()}"


def checks_and_verifies(project, requirement, venv):
    """Installs it, runs both commands, and gives the installed command."""
    uv.run(["venv", "--no-project", "--python", sys.executable, str(venv)], "no environment")
    uv.run(["pip", "install", "--python", str(venv), requirement], "not installed")
    borrow_for(venv)
    project.file("strategies.py", "raise ImportError('the project has its own')")
    project.file("reports/__init__.py", "raise ImportError('the project has its own')")
    project.store(families=["ragged-*"])
    installed = [venv / "bin" / "dsroundtrip"]
    project.run("check", "--adapter", "store.py", status=0, command=installed)
    stored = project.rows([{"x": 1}])
    project.run("verify", stored, "--against", project.rows([{"x": 1}], "same.jsonl"), status=0, command=installed)
    project.run("verify", stored, "--against", project.rows([{"x": 2}], "other.jsonl"), status=1, command=installed)
    assert "--baseline" in project.run("matrix", "--update", status=2, command=installed)
    return installed


def test_a_wheel_works_and_holds_the_catalogue(project, tmp_path_factory):
    installed = checks_and_verifies(project, wheel(tmp_path_factory.mktemp("wheel")), tmp_path_factory.mktemp("venv"))
    assert "behaves as recorded" in project.run("repro", "arrow-late-key-dropped", status=0, command=installed)


def test_a_git_url_works_and_holds_the_matrix_and_its_baseline(project, tmp_path_factory):
    installed = checks_and_verifies(project, git_url(tmp_path_factory.mktemp("git")), tmp_path_factory.mktemp("venv"))
    matrix = ("matrix", "--cell", "datasets-5.2.0-pyarrow-27", "--no-cross", "--family", "keys-missing")
    project.run(*matrix, "--adapter", "parquet", status=0, command=installed)
    assert "lost" in project.kinds
