"""The Python API and the pytest helper."""

import sys
import types

import pytest

import dsroundtrip

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
DROPS_NONE = "def after(rows):\n    return [{k: v for k, v in row.items() if v is not None} for row in rows]"


def test_check_returns_the_run_and_writes_nothing_unasked(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    run = dsroundtrip.check(project.store(DROPS_NONE), samples=iter([{"a": 1}, {"a": None}]))
    assert not run.ok and [(found.kind, found.path) for found in run.findings] == [("lost", '[1]["a"]')]
    assert dsroundtrip.check("store.py", families=["ragged-lists"], seed=1).ok
    assert {path.name for path in project.folder.iterdir()} == {"store.py"}


def test_assert_roundtrip(project):
    store = project.store(DROPS_NONE + "\ndef before(samples):\n    return samples if samples[0] else os.abort()")
    dsroundtrip.assert_roundtrip(store, [{"a": 1}])
    with pytest.raises(AssertionError, match="SIGABRT"):
        dsroundtrip.assert_roundtrip(store, [{}])
    with pytest.raises(AssertionError, match=r'row 0, \["a"\] is missing'):
        dsroundtrip.assert_roundtrip(store, [{"a": None}])
    dsroundtrip.assert_roundtrip(store, [{"a": None}], allow=["lost"])


def test_an_adapter_of_lambdas_is_refused_with_guidance():
    with pytest.raises(dsroundtrip.DsroundtripError, match="top level of a module"):
        dsroundtrip.check(types.SimpleNamespace(write=lambda samples, path: None, read=lambda path: []))


def test_an_adapter_under_main_is_refused_with_guidance(project):
    project.file("main.py", "import dsroundtrip\nclass Store: pass\ndsroundtrip.check(Store())")
    assert "defined in __main__" in project.run("main.py", status=1, command=[sys.executable])


def test_the_pytest_helper_expects_the_baselines_failures_strictly(project):
    families = ["uniform-scalars", "none-fields"]
    project.store(DROPS_NONE, families)
    test = f"""
        import dsroundtrip, store

        @dsroundtrip.parametrize_with_families(store, families={families}, baseline="known.toml")
        def test_store(family):
            family.check()
    """
    project.file("test_store.py", test)
    project.run("check", "--adapter", "store.py", "--baseline", "known.toml", "--update", status=0)
    assert "1 passed, 1 xfailed" in project.run("-n", 2, status=0, command=PYTEST)
    project.store(families=families)
    output = project.run("-k", "none", status=1, command=PYTEST)
    assert "FAILED test_store.py::test_store[none-fields]" in output and "1 deselected" in output


def test_an_unrelated_pytest_run_never_imports_dsroundtrip(project):
    project.file(
        "test_other.py", "import sys\ndef test():\n    assert not any('dsroundtrip' in name for name in sys.modules)"
    )
    project.run(status=0, command=PYTEST)
