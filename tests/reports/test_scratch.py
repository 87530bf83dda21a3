import os
import shutil
import stat
import subprocess
import sys
import tempfile

import pytest

from dsroundtrip_reports import scratch
from dsroundtrip_reports.scratch import Scratch, for_cluster

HOLDS = """
import sys
from dsroundtrip_reports.scratch import Scratch
with Scratch(sys.argv[1], is_hidden=True) as folder:
    (folder / "rows").mkdir()
    (folder / "rows" / "secret").write_text("a row")
    (folder / "rows").chmod(0o500)
    (folder / "link").symlink_to(sys.argv[2])
    print(folder, flush=True)
    sys.stdin.read()
"""


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def mine(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "notes").write_text("mine")
    return folder


@pytest.fixture
def holder(tmp_path, mine):
    """A process with a folder in `place`, and that folder."""
    (place := tmp_path / "place").mkdir()
    command = [sys.executable, "-c", HOLDS, place, mine]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process, place / process.stdout.readline().strip()


def kill(process):
    process.kill()
    process.wait()


@pytest.mark.parametrize("place", ["parent", "temporary"])
def test_a_folder_is_private_and_goes_only_once_its_process_has(holder, mine, monkeypatch, place):
    process, folder = holder
    if place == "temporary":
        monkeypatch.setattr(tempfile, "tempdir", str(folder.parent))
    parent = folder.parent if place == "parent" else mine.parent
    with Scratch(parent) as own:
        Scratch(parent).close()
        assert (folder / "rows/secret").exists() and mode(folder) == mode(own) == 0o700
    kill(process)
    Scratch(parent).close()
    assert not list(folder.parent.iterdir()) and (mine / "notes").exists()


def test_what_only_looks_like_scratch_stays(holder, mine):
    process, folder = holder
    kill(process)
    place = folder.parent
    shutil.copytree(folder, place / "dsrt-kept", symlinks=True)
    shutil.copytree(mine, place / "dsrt-abcd1234")
    folder.symlink_to(folder.rename(mine / folder.name))
    before = sorted(place.parent.rglob("*"))
    Scratch(place).close()
    assert sorted(place.parent.rglob("*")) == before


def test_the_folder_of_another_machine_stays_for_a_week(holder, monkeypatch):
    process, folder = holder
    kill(process)  # So its lock looks free, as it would on a file system that shares none.
    monkeypatch.setattr(scratch, "_machine", lambda: ["elsewhere"])
    Scratch(folder.parent).close()
    assert folder.exists()
    os.utime(folder / ".dsroundtrip-lock", (0, 0))
    Scratch(folder.parent).close()
    assert not folder.exists()


@pytest.mark.parametrize(("out", "outer", "inner"), [(0o755, 0o700, 0o700), (0o770, 0o711, 0o770)])
def test_a_cluster_gets_no_more_than_the_report_folder_gives_and_nobody_can_list_it(tmp_path, out, outer, inner):
    tmp_path.chmod(out)
    with Scratch(tmp_path) as folder:
        shared = for_cluster(folder)
        assert (mode(folder), mode(shared)) == (outer, inner)
    assert not list(tmp_path.iterdir())
