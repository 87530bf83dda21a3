"""`bump` and `faults` on what a project pins: requirements files, lock files and environments."""

import pytest

import in_process
import toy_package as toy
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import uv
from dsroundtrip.runtime.environments.pins import reading

BUMP = ("--adapter", "store.py", "--samples", "rows.jsonl")
FORMS = {
    "requirements.txt": "{name}=={version}  # storage\nno-such-package==1.0\n",
    "uv.lock": """
        version = 1
        [[package]]
        name = "{name}"
        version = "{version}"
        source = {{ registry = "https://example.invalid/simple" }}
        [[package]]
        name = "no-such-package"
        version = "1.0"
        source = {{ registry = "https://example.invalid/simple" }}
        [[package]]
        name = "mine"
        version = "0.1"
        source = {{ editable = "." }}
    """,
    "pylock.toml": """
        lock-version = "1.0"
        [[packages]]
        name = "{name}"
        version = "{version}"
        [[packages]]
        name = "no-such-package"
        version = "1.0"
    """,
}


@pytest.fixture
def releases(project):
    project.file("store.py", "from mine.storage import read, write")
    project.file("mine/storage.py", toy.ADAPTER)
    project.rows([{"x": None, "y": [1, 2], "z": [3, 4]}])
    project.use_own_cache()
    project.variables[in_process.TOY_CELLS] = project.variables["XDG_CACHE_HOME"]
    folder = project.folder / "wheels"
    project.variables["PIP_FIND_LINKS"] = str(folder)
    toy.wheel(folder, "1", stored=toy.CUTS_LISTS)
    toy.wheel(folder, "2", stored=toy.NONE_TO_ZERO)
    return folder


def fates(project):
    return {one["title"]: one["fate"] for side in ("worse", "fixed") for one in project.record["bump"][side]}


@pytest.mark.parametrize("name", FORMS)
def test_a_bump_between_files_installs_only_what_the_adapter_needs(project, releases, name):
    old, new = (project.file(f"{it}/{name}", FORMS[name].format(name=toy.NAME, version=it)) for it in "12")
    project.run("bump", old, new, *BUMP, status=1)
    assert fates(project) == {"None comes back as 0": "new", "Lists are cut short": "gone"}
    assert "NO CHANGE" in project.run("bump", old, old, *BUMP, status=0)


def test_a_lifted_cap_takes_the_newer_release(project, releases):
    del project.variables["PIP_FIND_LINKS"]
    old, new = (project.file(f"{cap}.txt", f"--find-links wheels\n{toy.NAME}>=1,<{cap}\n") for cap in "23")
    project.run("bump", old, new, *BUMP, status=1)
    project.variables["PIP_FIND_LINKS"] = str(releases)
    project.run("bump", f"{toy.NAME}<2", f"{toy.NAME}<3", *BUMP, status=1)


def test_a_bump_between_environments(project, releases):
    for version in "12":
        uv.run(["venv", "--no-project", str(project.folder / version)], "no environment")
        wheel = str(next(releases.glob(f"*-{version}-*")))
        uv.run(["pip", "install", "--python", str(project.folder / version), "numpy", wheel], "not installed")
    project.run("bump", "1", "2", *BUMP, status=1)
    assert "None comes back as 0" in fates(project)


@pytest.mark.parametrize(
    ("old", "new", "fate", "status"),
    [("'yz'", "'y'", "partly", 0), ("'y'", "'yz'", "spread", 1), ("'y'", "'z'", "moved", 1)],
)
def test_each_cause_appears_once_and_its_row_opens_its_own_case(project, releases, old, new, fate, status):
    sides = [
        toy.wheel(releases, number, stored=f"item[:1] if key in {keys} else item")
        for number, keys in (("3", old), ("4", new))
    ]
    assert project.run("bump", *sides, *BUMP, status=status).count("Lists are cut short") == 1
    assert fates(project) == {"Lists are cut short": fate}
    bump = project.record["bump"]
    (change,), cell = bump["worse"] or bump["fixed"], bump["new" if status else "old"]
    (found,) = (one for one in project.record["findings"] if (one["id"], one["cell"]) == (change["finding"], cell))
    assert (found["field"], found["wrote"], found["title"]) == ("z", change["wrote"], change["title"])


def test_built_in_adapters_are_chosen_by_the_files(project):
    old, new = (project.file(f"{it}.txt", f"pyarrow=={it}.0.0\nno-such-package==1\n") for it in (21, 24))
    project.rows([{"x": {"z": 1, "a": 2}}])
    assert "arrow-struct-keys-sorted" in project.run("bump", old, new, "--samples", "rows.jsonl", status=0)
    assert fates(project) == {"The keys of a nested dict are sorted": "gone"}


def test_a_requirements_file_as_tools_and_people_write_it(project):
    project.file("base/limits.txt", "pandas==2.3.3\npolars==1.31.0")
    project.file("base/base.txt", "-c limits.txt\nPandas")
    text = (
        "\ufeff# pinned\r\n-r base/base.txt\r\n--no-binary :none:\r\n-e .\r\nlitdata[extras]==0.2.67 \\\r\n"
        "    --hash=sha256:abc \\\r\n    --hash=sha256:def\r\n    # via mine\r\n"
        'PyArrow == 9.0.0 ; python_version < "3"\r\npyarrow==27.0.0 ; python_version >= "3"\r\ndatasets>=4\r\n'
    )
    versions = reading.read(project.file("requirements.txt", text.encode())).versions()
    wanted = {"pandas": "2.3.3", "litdata": "0.2.67", "pyarrow": "27.0.0", "datasets": None}
    assert wanted.items() <= versions.items() and "polars" not in versions


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", "numpy\nlitdata=0.2", "a.txt, line 2"),
        ("a.txt", "-r a.txt", "includes itself"),
        ("a.txt", "-r b.txt", "b.txt: No such file"),
        ("a.txt", "litdata==1".encode("utf-16"), "Save the file as UTF-8"),
        ("pyproject.toml", "[project]", "locks no packages"),
        ("uv.lock", "package = [1]", "not a uv.lock"),
        ("uv.lock", "<<<<<<< HEAD", "not valid TOML"),
    ],
)
def test_a_broken_file_names_its_cause(project, name, content, words):
    with pytest.raises(DsroundtripError, match=words):
        reading.read(project.file(name, content))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("bump", "a.txt", "litdata==0.2.76"), "pins a whole project"),
        (("bump", "a.txt", "b.txt"), "there is no file b.txt"),
        (("bump", "a.txt", "a.txt"), "share none of"),
        (("faults", "a.txt"), "has none of"),
        (("faults", "litdata"), "is not a requirements file"),
    ],
)
def test_what_cannot_be_used_is_named(project, arguments, words):
    project.file("a.txt", "requests==2.0\nnumpy==2.0.0")  # Its files are read, and it is not tested.
    assert words in project.run(*arguments, status=2)


def test_faults_lists_those_of_the_pinned_versions_with_ordinary_use_first(project):
    old = project.run("faults", project.file("old.txt", "litdata==0.2.67\ndatasets>=4"), "--all", status=0)
    assert old.index("litdata-ragged-truncation") < old.index("In other uses") < old.index("litdata-optimize-leak")
    assert "litdata-none-becomes-zero" not in old and "newer than any" not in old and "datasets is not pinned" in old
    new = project.run("faults", project.file("new.txt", "litdata==0.2.99\npyarrow==27.0.0"), "--all", status=0)
    assert "litdata 0.2.99 is newer than any that we tested" in new and "litdata-none-becomes-zero" in new
    assert "where the list is in a tuple" in new and "litdata-optimize-leak" not in new


def test_faults_reads_the_current_environment_without_importing_its_libraries(project):
    pyarrow = pytest.importorskip("pyarrow")
    project.file("pyarrow.py", "raise SystemExit(9)")
    assert f"pyarrow {pyarrow.__version__}" in project.run("faults", status=0)


def test_a_fault_that_spreads_to_a_second_route_is_worse(project, releases):
    routes = """
        import dsroundtrip_toy_store as library
        from dsroundtrip_toy_store import load as read, save as write
        routes = {"one": lambda path: [], "two": lambda path: read(path) if library.__version__ == "3" else []}
    """
    project.file("store.py", routes)
    project.run("bump", toy.wheel(releases, "3"), toy.wheel(releases, "4"), *BUMP, status=1)
    assert [change["when"] for change in project.record["bump"]["worse"]] == ["take the adapter's route two"]
