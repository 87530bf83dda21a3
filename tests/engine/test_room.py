"""A worker waits for its cell's next turn only where there is room for it."""

import sys
import tempfile
from pathlib import Path

import pytest

from dsroundtrip.adapters.registry import BUILTIN
from dsroundtrip.runtime.environments.building import CellSpec, prepare
from dsroundtrip.runtime.processes import session_pool, spare_memory
from dsroundtrip.runtime.processes.session import Terms
from dsroundtrip.runtime.processes.target import Target
from dsroundtrip.worker.queries import IsStale

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux says how much memory is free")


@pytest.fixture(autouse=True)
def ample(monkeypatch, tmp_path):
    monkeypatch.setattr(spare_memory, "_AMPLE", 1 << 20)
    monkeypatch.setattr(spare_memory, "_CGROUPS", tmp_path)


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_small_container_has_no_room(tmp_path, file):
    (tmp_path / "memory").mkdir()
    (tmp_path / file).write_text("max\n")
    assert spare_memory.has_ample_memory()
    (tmp_path / file).write_text("4096\n")
    assert not spare_memory.has_ample_memory()


@pytest.mark.parametrize(("most", "kept"), [(1 << 40, 1), (0, 0)])
def test_only_a_cell_that_returns_keeps_its_worker(monkeypatch, tmp_path, most, kept):
    monkeypatch.setattr(session_pool, "_KEPT_WORKERS", 0)
    monkeypatch.setattr(session_pool, "_MOST_PARKED", most)
    cells = [prepare(CellSpec(name, interpreter=Path(sys.executable)), print) for name in "ab"]
    pool = session_pool.Pool(Terms(10), lambda _: [], keep_warm=False)
    pool.returning = [cells[0].spec]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    try:
        for _ in range(2):
            for cell in cells:
                pool.submit(Target(BUILTIN["parquet"], [cell], ""), lambda session: session.ask(IsStale(), load=False))
            assert all(job.result is False for job in pool.completed(lambda: None))
            assert len(list(tmp_path.glob("dsrt-*"))) == kept
    finally:
        pool.close()
    assert not list(tmp_path.glob("dsrt-*"))
