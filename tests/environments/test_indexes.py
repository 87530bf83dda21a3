"""pip's and uv's index variables mean the same to a resolution and to the list of releases."""

import pytest

import toy_package as toy
from dsroundtrip.commands.planning import RunOptions
from dsroundtrip.commands.planning_versions import plan_sweep
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.building import CellSpec, prepare

FOREIGN = "cp27-cp27m-win32"


def swept(span):
    return [str(version) for version in plan_sweep(RunOptions("sweep"), "a-b", span)[2]]


def test_a_sweep_shows_a_release_that_has_no_wheel_for_this_python(user, index):
    for version, tag in (("1.0", "py3-none-any"), ("1.1", FOREIGN), ("1.2rc1", FOREIGN), ("1.3", "py3-none-any")):
        index.add(toy.NAME, version, tag=tag, source=toy.source(version))
    output = user.run("sweep", toy.NAME, "1.0..1.3", "--adapter", "store.py", "--samples", "rows.jsonl", status=0)
    assert [release["verdict"] for release in user.record["sweep"]["releases"]] == ["first", "not run", "no worse"]
    assert output.splitlines()[-1] == f"{toy.NAME}>=1.0,!=1.1,<=1.3"


def test_such_releases_are_listed_from_a_folder_and_with_no_other_release(index, serve, monkeypatch):
    links = serve()
    links.add("a-b", "1+local", tag=FOREIGN), links.add("other", "2", tag=FOREIGN), index.add("a-b", "3", tag=FOREIGN)
    monkeypatch.setenv("UV_FIND_LINKS", str(links.folder))
    assert swept("1..latest") == ["1", "3"]


def test_pips_extra_index_is_searched_beside_the_main_one(index, serve, monkeypatch):
    extra = serve()
    extra.add("a", "1"), index.add("a", "2")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    assert prepare(CellSpec("cell", ("a==2",)), print).packages["a"] == "2"


@pytest.mark.parametrize("own", ["UV_INDEX", "UV_INDEX_STRATEGY"])
def test_a_user_of_uv_keeps_its_rule_that_the_first_index_wins(index, serve, monkeypatch, own):
    extra = serve()
    extra.add("a", "1"), index.add("a", "2")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    monkeypatch.setenv(own, extra.url if own == "UV_INDEX" else "first-index")
    assert prepare(CellSpec("cell", ("a",)), print).packages["a"] == "1"


def test_a_sweep_lists_named_indexes_with_their_logins(index, serve, monkeypatch):
    default, private, extra = serve(), serve(private=True), serve()
    for version, place in enumerate((default, private, extra, index), 1):
        place.add("a-b", str(version))
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"main={default.url}")
    monkeypatch.setenv("UV_INDEX", f"our-own={private.url}")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "me@work")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", toy.TOKEN + "/#")
    monkeypatch.setenv("UV_EXTRA_INDEX_URL", extra.url)
    assert swept("1..latest") == ["1", "2", "3"]


def test_an_unknown_package_is_named(index):
    with pytest.raises(DsroundtripError, match="lists no release of 'a-b': ERROR: No matching"):
        swept("1..2")


@pytest.mark.parametrize(
    "settings",
    [
        "[[tool.uv.index]]\nname = 'ours'\nurl = '{url}'",
        "[tool.uv]\nextra-index-url = ['{url}']",
        "[tool.uv.pip]\nfind-links = ['{folder}']",
        "[[tool.uv.index]]\nurl = '{folder}'\nformat = 'flat'",
    ],
)
def test_a_sweep_lists_the_indexes_of_uvs_files(with_uv_files, index, serve, settings):
    ours, explicit = serve(), serve()
    index.add("a-b", "1"), ours.add("a-b", "2"), explicit.add("a-b", "3")
    unused = f"\n[[tool.uv.index]]\nname = 'other'\nurl = '{explicit.url}'\nexplicit = true"
    with_uv_files.file("pyproject.toml", settings.format(url=ours.url, folder=ours.folder) + unused)
    assert swept("1..latest") == ["1", "2"]


def test_and_their_default_index_with_its_login(with_uv_files, serve, monkeypatch):
    ours = serve(private=True)
    ours.add("a-b", "2")
    with_uv_files.file("uv.toml", f"[[index]]\nname = 'ours'\nurl = '{ours.url}'\ndefault = true")
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.setenv("UV_INDEX_OURS_USERNAME", "me@work")
    monkeypatch.setenv("UV_INDEX_OURS_PASSWORD", toy.TOKEN + "/#")
    assert swept("2..latest") == ["2"]
