"""webdataset and Lance, which only `matrix --full` runs, and the libraries that a user's adapter calls."""

from dsroundtrip.expectations.catalogue import entries
from dsroundtrip.runtime.environments.building import CellSpec, prepare

LANCE = ("--with", "pylance==15.0.0", "--with", "pyarrow==27.0.0")
WEBDATASET = ("--with", "webdataset==1.0.2")


def causes(project):
    return {found["regression"] for found in project.record["findings"] if found["severity"] == "corrupts"}


def test_the_corpus_reaches_each_fault_of_webdataset_and_each_remedy_mends(project):
    project.file("cells.toml", 'adapters = ["webdataset"]\n[[cells]]\nwith = ["webdataset==1.0.2"]')
    families = [f"--family={name}" for name in ("keys-odd", "keys-row-names", "none-fields", "row-counts")]
    project.run("matrix", "--matrix", "cells.toml", *families, "--examples", "0", "--update", status=0)
    own = {name for name, entry in entries().items() if entry.library == "webdataset"}
    assert causes(project) == own
    assert project.record["regressions_checked"] == len(own)
    assert [note for note in project.record["notes"] if note.startswith("webdataset-")] == []


def test_webdataset_is_not_blamed_for_what_json_cannot_hold(project):
    rows = '[{"a": (1, b"x"), "b": {1: float("nan")}, "c": "123", "d": np.eye(2), "e": b"null", "f": [None]}]'
    project.file("rows.py", f"import numpy as np\nsamples = {rows}")
    project.run("check", *WEBDATASET, "--samples", "rows.py", status=0)
    assert [result["adapter"] for result in project.record["results"]] == ["webdataset"]


def test_lance_has_a_fault_of_its_own_and_one_of_pyarrows(project):
    rows = project.rows([{"x": {"a\0b": 1}}, {"x": {"a\0b": 2}, "late": 3}])
    project.run("check", "--adapter", "lance", *LANCE, "--samples", rows, status=1)
    assert causes(project) == {"lance-key-cut-at-nul", "arrow-late-key-dropped"}
    inherited = next(one for one in project.record["findings"] if one["regression"] == "arrow-late-key-dropped")
    assert "all the keys" in inherited["remedy"]
    assert '"pylance==15.0.0"' in (project.out / "repro" / f"{inherited['id']}.py").read_text()
    assert "The fault is there." in project.run("repro", inherited["id"], status=0)


def test_no_process_forks_once_it_has_imported_lance(project):
    project.store("""
        was_imported = "lance" in sys.modules
        import lance

        def before(samples):
            assert not was_imported
            return samples
    """)
    adapters = ("--adapter", "store.py", "--adapter", "lance")
    project.run("check", *adapters, *LANCE, "--samples", project.rows([{"x": 1}, {"x": 2}]), status=0)
    assert project.record["calls"] == {"store.py": ["numpy", "pylance"]}


def test_a_run_without_them_does_not_mention_them(project):
    output = project.run("check", "--with", "pyarrow==27.0.0", "--samples", project.rows([{"x": 1}]), status=0)
    said = output + "".join(file.read_text() for file in project.out.glob("*.*") if file.suffix != ".html")
    assert "litdata" in said and "webdataset" not in said and "pylance" not in said
    python = prepare(CellSpec("pyarrow", ("pyarrow==27.0.0",)), print).interpreter  # The tests' own has pylance.
    lance = ("--adapter", "lance", "--python", python)
    assert "needs pylance" in project.run("check", *lance, "--samples", "rows.jsonl", status=2)


def test_reports_give_the_version_of_any_package_that_an_adapter_calls(project):
    """Its module has another name, it is imported late and in another file, and no requirement names it."""
    project.file("helper.py", "def load():\n    import yaml\n")
    project.store("import helper", families=["uniform-scalars"])
    output = project.run("check", "--adapter", "store.py", *WEBDATASET, "--examples", "0", status=0)
    version = project.record["cells"][0]["packages"]["pyyaml"]
    assert project.record["calls"] == {"store.py": ["numpy", "pyyaml"]}
    for text in (output, *((project.out / name).read_text() for name in ("index.html", "summary.md"))):
        assert f"pyyaml {version}, numpy" in text.replace("\\", "")


def test_verify_gives_that_version_too(project):
    project.store("import yaml\n\ndef read(path):\n    return [{'x': 1}]")
    output = project.run("verify", project.file("data/rows", "").parent, "--adapter", "store.py", *WEBDATASET, status=0)
    assert f"pyyaml {project.record['cells'][0]['packages']['pyyaml']}" in output
