"""No command replaces a file of the user's, and none that fails leaves an earlier pass standing."""

import shutil
import time

import pytest

from dsroundtrip.commands import table
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import write_atomically
from dsroundtrip_reports.output import write_reports
from reports import records
from verdicts.stores import CHECK, CHECK_ROWS, column

REPORTS = ("run.json", "summary.md", "junit.xml", "index.html")
STARTS = "open({marker!r}, 'w').close()\n"


@pytest.fixture
def passed(project):
    """Gives the names of the passing reports that still stand."""
    write_reports(run := records.run_of([], sources={"rows.jsonl": 2}), project.out)
    assert run.ok
    before = {path: path.read_bytes() for path in map(project.out.joinpath, REPORTS)}
    return lambda: [path.name for path, content in before.items() if path.exists() and path.read_bytes() == content]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (CHECK_ROWS, "index.html"),
        (("explore", "--adapter", "store.py"), "cases"),
        (("matrix", "--adapter", "store.py"), "junit.xml"),
        (("bump", "a==1", "a==2"), "differences.jsonl"),
        (("sweep", "a", "1..2"), "repro"),
        (("repro", "datasets-json-floats"), "summary.md"),
        (("report", "dsroundtrip-report"), "run.json"),
    ],
)
def test_each_command_refuses_before_it_starts(project, passed, command, name):
    project.store(STARTS.format(marker=str(project.folder / "started")))
    mine = project.file(f"site/{name}", "mine")
    assert f"site/{name}, which" in project.run(*command, "--out", "site", status=2)
    assert list(mine.parent.iterdir()) == [mine] and mine.read_text() == "mine"
    assert not (project.folder / "started").exists()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("differences.jsonl", ("--samples", "dsroundtrip-report/*.jsonl")),
        ("differences.jsonl", ("--samples=dsroundtrip-report/differences.jsonl", "--no-such-option")),
        ("differences.jsonl", ()),
        ("run.json", ("--baseline", "link")),
    ],
)
def test_a_report_that_is_an_input_stays(project, passed, name, options):
    project.store()
    (project.folder / "link").symlink_to(project.out / name)
    if not options:
        project.file("pyproject.toml", "[tool.dsroundtrip]\nsamples = 'link'\n")
    before = (project.out / name).read_bytes()
    output = project.run(*CHECK, *options, status=2)
    assert f"{name}, which this run uses" in output or "No such option" in output
    assert (project.out / name).read_bytes() == before and set(passed()) <= {name}


@pytest.mark.parametrize(
    "command",
    [
        ("check", "--no-such-option"),
        ("check", "--deadline", "soon", "--out=dsroundtrip-report"),
        ("check", "--as-of", "never"),
        ("chek", "--out", "dsroundtrip-report"),
        ("bump", "only-one"),
        ("matrix", "--matrix", "absent.toml"),
        ("matrix", "--json"),
        ("report", "absent.json"),
        ("repro", "datasets-json-floats", "--with", "a"),
        ("verify", "rows.jsonl", "SETTINGS"),
    ],
)
def test_a_command_that_never_starts_leaves_no_pass(project, passed, command):
    if "SETTINGS" in command:
        project.file("pyproject.toml", "[tool.dsroundtrip]\nalow = []\n")
    project.run(*(word for word in command if word != "SETTINGS"), status=2)
    assert passed() == []
    assert 'errors="1"' in (project.out / "junit.xml").read_text()
    assert (project.out / "run.before-failure.json").exists()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (("check", "--help"), 0),
        (("check", "--help", "--no-such-option"), 2),
        (("matrix", "--list"), 0),
        (("matrix", "--list", "--cell", "absent"), 2),
        (("repro", "no-such-finding"), 2),
        (("faults", "absent.txt"), 2),
        (("check", "--no-such-option", "--out", "elsewhere"), 2),
    ],
)
def test_what_is_no_run_in_that_folder_leaves_its_reports(project, passed, command, status):
    project.run(*command, status=status)
    assert passed() == list(REPORTS) and not (project.folder / "elsewhere").exists()


def test_a_record_is_rendered_again_in_its_own_folder(project, passed):
    project.run("report", project.out, "absent.json", status=2)
    assert passed() == ["run.json"]
    project.run("report", project.out, status=0)
    assert "junit.xml" in passed()
    (project.folder / "alone").mkdir()
    shutil.copy(project.out / "run.json", project.folder / "alone")
    project.run("report", "alone/run.json", "--out", "alone", status=0)


def test_a_killed_run_leaves_no_pass_and_a_folder_that_the_next_can_use(project, passed):
    marker = project.folder / "started"
    project.rows(column(1, 2))
    project.store(f"def before(samples):\n    {STARTS.format(marker=str(marker))}    time.sleep(60)")
    with project.start(*CHECK_ROWS) as process:
        while not marker.exists() and process.poll() is None:
            time.sleep(0.02)
        assert {path.stat().st_mode & 0o777 for path in project.temporary.iterdir()} == {0o700}
        process.kill()
    assert passed() == []
    project.store()
    project.run(*CHECK_ROWS, status=0)


def test_only_a_table_of_ours_is_published_over(tmp_path):
    (readme := tmp_path / "README.md").write_text("# Results of the survey\n")
    with pytest.raises(DsroundtripError, match=r"README\.md, which is not a table"):
        table.keep_current(records.matrix(), readme, update=True)
    assert readme.read_text() == "# Results of the survey\n"
    for _ in range(2):
        table.keep_current(records.matrix(), tmp_path / "table.md", update=True)


def test_only_a_baseline_is_updated_and_it_stays_as_private_as_it_was(project):
    project.store()
    project.rows(column(1, 2))
    mine = project.file("mine.toml", "format = 1\nname = 'mine'\n")
    assert "mine.toml" in project.run(*CHECK_ROWS, "--baseline", mine, "--update", status=2)
    assert "mine" in mine.read_text()
    mine.chmod(0o600)
    write_atomically(mine, "")
    assert mine.stat().st_mode & 0o777 == 0o600
