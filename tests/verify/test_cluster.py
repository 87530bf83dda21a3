"""A real Dask cluster, on this machine's loopback address alone."""

import glob
import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

import dsroundtrip
from object_store import KEY_ID
from verify.datasets_on_disk import differences, edited, stored, table

pytest.importorskip("distributed")

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(project):
    """Its address, and its two workers."""
    file = project.folder / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOCAL, "--scheduler-file", file]
        return subprocess.Popen(command, cwd=project.temporary, env=project.variables, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", 0), *(start("worker", "--no-nanny", "--nthreads", 1) for _ in range(2))]
    try:
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def without_times(record):
    return {name: record[name] for name in ("findings", "verification", "notes", "unchecked", "complete")}


@pytest.mark.usefixtures("real_workers")
def test_a_worker_that_is_killed_half_way_changes_nothing(project, cluster):
    address, workers = cluster
    rows = table(60_000)
    changed = [{**row, "score": -1.0} if row["id"] % 9 == 0 else row for row in rows]
    verify = ("verify", project.rows(edited(changed, 5, ok=1)[:-1], "data.jsonl"), "--against", project.rows(rows))
    project.run(*verify, "--key", "id", status=1)
    record, lines = without_times(project.record), differences(project.out)

    process = project.start(*verify, "--key", "id", "--scheduler", address)
    wait_for(lambda: len(glob.glob(".dsrt-*/**/*.fingerprints", root_dir=project.out, recursive=True)) > 20)
    os.kill(workers[0].pid, signal.SIGKILL)
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 1, output
    assert (without_times(project.record), differences(project.out)) == (record, lines)
    assert len(lines) == 6669

    project.run("verify", "rows.jsonl", "--against", "rows.jsonl", "--scheduler", address, "--with", "numpy", status=0)
    project.run(*verify, "--scheduler", address, status=1)
    assert differences(project.out) == lines


@pytest.mark.usefixtures("real_workers", "s3", "cluster")
def test_workers_read_a_remote_dataset_with_their_own_credentials(project, s3, cluster):
    rows = table()
    url = s3.upload(stored(edited(rows, 211, text="other"), project.folder / "upload", "parts"))
    project.variables["AWS_ACCESS_KEY_ID"] = "AKIAOFTHECOMMAND0000"  # The workers are running already.
    verify = ("verify", url, "--against", project.rows(rows), "--scheduler", cluster[0])
    project.run(*verify, status=1)
    assert differences(project.out) == [(211, "text", "value")]
    assert {one.key_id for one in s3.served() if one.path.endswith("part-8.parquet")} == {KEY_ID}
    s3.answer(403, "part-8", times=None)
    assert "part-8.parquet was not checked" in project.run(*verify, status=2)


def test_no_scheduler_is_an_error(project, monkeypatch):
    monkeypatch.setattr("dsroundtrip.runtime.sources.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*unused.getsockname())
        with pytest.raises(dsroundtrip.DsroundtripError, match="no Dask scheduler"):
            dsroundtrip.verify(project.rows([1]), scheduler=address, out=project.out)
