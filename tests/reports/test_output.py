import ast
import json

import pytest

from dsroundtrip_reports.output import MANIFEST, write_reports
from dsroundtrip_reports.storage import RecordError, load
from reports import records


def with_scripts(**scripts):
    return records.run_of([], scripts=scripts)


def test_every_report_is_written(tmp_path):
    run, out = records.matrix(), tmp_path / "a" / "b"
    write_reports(run, out)
    assert {p.name for p in out.iterdir()} == {"run.json", "index.html", "summary.md", "junit.xml", "repro", MANIFEST}
    assert {p.stem: p.read_text() for p in (out / "repro").iterdir()} == run.scripts
    assert load(out / "run.json") == run


def test_differences_are_listed_for_a_users_rows_and_never_left_from_an_earlier_run(tmp_path):
    write_reports(records.samples(), tmp_path)
    lines = list(map(json.loads, (tmp_path / "differences.jsonl").read_text().splitlines()))
    assert lines == [{"adapter": "litdata", "row": row, "field": "x", "kind": "lost"} for row in (3, 41_999)]
    write_reports(records.matrix(), tmp_path)
    assert not (tmp_path / "differences.jsonl").exists()


def test_only_its_own_untouched_scripts_are_removed(tmp_path):
    write_reports(with_scripts(stale="1", edited="2", kept="3", gone="4"), tmp_path)
    (tmp_path / "repro/edited.py").write_text("mine now")
    (tmp_path / "repro/mine.py").write_text("1")
    (tmp_path / "repro/gone.py").unlink()
    (tmp_path / "notes.txt").write_text("mine")
    for _ in range(2):
        write_reports(with_scripts(kept="5"), tmp_path)
        assert {path.stem for path in (tmp_path / "repro").iterdir()} == {"edited", "mine", "kept"}
    assert (tmp_path / "notes.txt").exists()


@pytest.mark.parametrize("damage", [lambda digest: "{", lambda digest: "[]", lambda d: json.dumps({"../mine": d})])
def test_a_damaged_manifest_deletes_nothing(tmp_path, damage):
    write_reports(with_scripts(old="1"), tmp_path)
    (tmp_path / "mine.py").write_text("1")
    (tmp_path / MANIFEST).write_text(damage(json.loads((tmp_path / MANIFEST).read_text())["old"]))
    write_reports(with_scripts(), tmp_path)
    assert (tmp_path / "mine.py").exists()
    assert (tmp_path / "repro/old.py").exists()


def test_a_link_is_not_written_through(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "summary.md").symlink_to(tmp_path / "mine")
    write_reports(with_scripts(), tmp_path)
    assert (tmp_path / "mine").read_text() == "mine"


def test_an_id_cannot_leave_the_directory(tmp_path):
    with pytest.raises(RecordError, match="not a plain file name"):
        write_reports(with_scripts(**{"../x": ""}), tmp_path)


def test_a_script_keeps_its_values_whole(tmp_path):
    value = "\x00\x1b\ud800é" + "x" * 100_000
    write_reports(with_scripts(a=f'"{value}"\n'), tmp_path)
    assert ast.literal_eval((tmp_path / "repro/a.py").read_text(encoding="utf-8")) == value


def test_an_unusable_directory_raises_oserror(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError):
        write_reports(with_scripts(), tmp_path / "file")
