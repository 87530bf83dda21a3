"""No credential reaches any output, cell name or cache file."""

import pytest

import toy_package as toy
from dsroundtrip.config import cell_name, load_matrix
from dsroundtrip.environments.building import CellSpec, prepare
from dsroundtrip.environments.credentials import redact
from dsroundtrip.errors import DsroundtripError
from toy_package import TOKEN

SUBJECT = ("--adapter", "store.py", "--samples", "rows.jsonl")
AS_PASSWORD, IN_QUERY = f"http://me:{TOKEN}@HOST", f"http://HOST?token={TOKEN}"


@pytest.fixture
def private(serve, index):
    return serve(private=True)


def pin(private, form, version="1", stored=toy.NONE_TO_ZERO):
    path = private.add(toy.NAME, version, source=toy.source(version, stored))
    return f"{toy.NAME} @ {form.replace('HOST', private.host + path)}"


def holding_token(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if TOKEN in str(path) or TOKEN.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a @ https://me:pw@host/a.whl", "a @ https://****@host/a.whl"),
        ("a @ git+https://pw@host/a.git@v1#subdirectory=b", "a @ git+https://****@host/a.git@v1#subdirectory=b"),
        ("`http://me@work:p@w@host:80/` and ssh://me:pw@host", "`http://****@host:80/` and ssh://****@host"),
        ("https://me:p/w#d@host/a", "https://****@host/a"),
        ("no file /home/https:/me:pw@host/a", "no file /home/https:/****@host/a"),
        ("(http://host/a?raw=1&X-Amz-Signature=pw&Key=pw#b)", "(http://host/a?raw=1&X-Amz-Signature=****&Key=****#b)"),
        ("http://host/a?t=0123456789abcdef http://host?0123456789abcdef", "http://host/a?t=**** http://host?****"),
    ],
)
def test_free_text_is_redacted(text, shown):
    assert redact(text) == redact(shown) == shown


@pytest.mark.parametrize(
    ("requirement", "name"),
    [
        ("a @ git+ssh://git@host/a.git@v1", "a-git+ssh-git-host-a.git-v1"),
        ("a @ git+https://host:8443/a.git@v1", "a-git+https-host-8443-a.git-v1"),
        (
            "a @ https://host/a.whl?raw=true&ref=the-name-of-a-branch",
            "a-https-host-a.whl-raw-true-ref-the-name-of-a-branch",
        ),
        ("a @ https://me:${PW}@host/a.whl?token=${PW}", "a-https-me-PW-host-a.whl-token-PW"),
        ("a @ file:///me@work/a.whl", "a-file-me-work-a.whl"),
    ],
)
def test_a_requirement_without_a_credential_keeps_its_text_and_its_name(requirement, name):
    assert cell_name((requirement,)) == name
    assert CellSpec(name, (requirement,)).requirements == (requirement,)


@pytest.mark.parametrize("form", [AS_PASSWORD, IN_QUERY], ids=["password", "query"])
def test_a_run_leaves_no_credential_and_repro_asks_for_it(user, private, form):
    given = pin(private, form)
    output = user.run(
        "check", f"--with={given}", *SUBJECT, "--baseline", user.file("known.toml", "format = 1"), status=1
    )
    assert "--update" in output
    finding = user.finding("value")["id"]
    output += (refusal := user.run("repro", finding, status=2))
    assert "needs its credential again" in refusal
    output += user.run("repro", finding, "--with", given, status=0) + user.run("cache", status=0)
    assert TOKEN not in output
    assert holding_token(user.folder) == []


def test_a_bump_hides_the_credentials_of_both_sides(user, private):
    output = user.run(
        "bump", pin(private, AS_PASSWORD, "1", toy.HONEST), pin(private, IN_QUERY, "2"), *SUBJECT, status=1
    )
    assert TOKEN not in output
    assert holding_token(user.folder) == []


def test_settings_expose_no_credential_and_still_build(user, private, tmp_path_factory):
    file = tmp_path_factory.mktemp("settings") / "matrix.toml"
    file.write_text(f'[[cells]]\nwith = "{pin(private, IN_QUERY)}"')
    environment = prepare(load_matrix(file).cells[0], print)
    assert environment.packages[toy.NAME] == "1"
    assert TOKEN not in repr(environment) + environment.identity(toy.NAME)
    assert holding_token(user.folder) == []


def test_a_dependency_of_a_dependency_is_hidden_too(user, index, private):
    index.add("outer", "1", requires=[pin(private, AS_PASSWORD)])
    with pytest.raises(DsroundtripError) as raised:  # uv wants such a URL to be named directly.
        prepare(CellSpec("cell", ("outer",)), print)
    assert TOKEN not in str(raised.value)


def test_a_variable_stands_for_a_credential_in_a_record(user, private, monkeypatch):
    monkeypatch.setenv("PW", TOKEN)
    given = pin(private, "http://HOST?token=${PW}")
    assert [str(item).split("?")[1] for item in prepare(CellSpec("a", (given,)), print).requirements] == ["token=${PW}"]
    assert holding_token(user.folder) == []


def test_two_urls_that_look_alike_once_hidden_are_not_the_same_code(private):
    one, two = (prepare(CellSpec(name, (pin(private, IN_QUERY + name),)), print) for name in "ab")
    assert one.interpreter != two.interpreter
    assert one.identity(toy.NAME) != two.identity(toy.NAME)


def test_an_index_variable_works_and_stays_hidden(user, private, monkeypatch):
    private.add(toy.NAME, "1")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://me:{TOKEN}@{private.host}/simple")
    assert prepare(CellSpec("cell", (toy.NAME,)), print).packages[toy.NAME] == "1"
    monkeypatch.setenv("PIP_FIND_LINKS", f"http://{private.host}/absent?token={TOKEN}")
    with pytest.raises(DsroundtripError, match="404") as raised:
        prepare(CellSpec("cell", (toy.NAME,)), print)
    assert TOKEN not in str(raised.value)
    assert holding_token(user.folder) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"a @ http://HOST/a-1-py3-none-any.whl?token={TOKEN}", "cannot be resolved"),
        (f"a @ git+http://me:{TOKEN}@HOST/a.git", "cannot be resolved"),
        (f"a b @ http://me:{TOKEN}@HOST/a.whl", "is not a requirement"),
        (f"http://HOST/a.whl?token={TOKEN}", "NAME @ URL"),
    ],
    ids=["absent", "git", "malformed", "unnamed"],
)
def test_an_error_holds_no_credential(user, private, text, words):
    with pytest.raises(DsroundtripError, match=words) as raised:
        prepare(CellSpec("cell", (text.replace("HOST", private.host),)), print)
    assert TOKEN not in str(raised.value)
    assert holding_token(user.folder) == []


def test_damaged_settings_and_usage_errors_hold_no_credential(user):
    with pytest.raises(DsroundtripError, match="list of text") as raised:
        load_matrix(user.file("matrix.toml", f'[[cells]]\nwith = ["a @ {AS_PASSWORD}", 1]'))
    output = user.run("check", "--with", "a", "@", AS_PASSWORD, status=2)
    assert "extra argument" in output
    assert TOKEN not in output + str(raised.value)
