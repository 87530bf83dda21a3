"""No credential reaches any output, cell name or cache file."""

import random
import string

import pytest

import toy_package as toy
from dsroundtrip.commands.settings import cell_name, load_matrix
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.building import CellSpec, prepare
from dsroundtrip.runtime.environments.credentials import redact
from toy_package import TOKEN

ALPHANUMERIC = string.ascii_letters + string.digits
SUBJECT = ("--adapter", "store.py", "--samples", "rows.jsonl")
AS_PASSWORD, IN_QUERY = f"http://me:{TOKEN}@HOST", f"http://HOST?token={TOKEN}"
IN_PATH = f"http://SERVER/{TOKEN}FILE"


@pytest.fixture
def private(serve, index):
    return serve(private=True)


def pin(private, form, version="1", stored=toy.NONE_TO_ZERO):
    path = private.add(toy.NAME, version, source=toy.source(version, stored))
    return f"{toy.NAME} @ {form.replace('HOST', 'SERVERFILE').replace('SERVER', private.host).replace('FILE', path)}"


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
        ("https://host/aB3xK9mQ2pLw7RtZ/team/simple/a/", "https://host/****/team/simple/a/"),
        ("`https://host/0f8fad5b-d9cb-469f-a165-70867728950e`: 404", "`https://host/****`: 404"),
        ("https://host/t/letmein/a.whl, https://host/my-secret.", "https://host/t/****/a.whl, https://host/****."),
        ("git+https://host/ghp_Zx81Qw93Er72/a.git@v1#egg=a", "git+https://host/****/a.git@v1#egg=a"),
        ("https://host/s/x7k2p9q4w1/a-1-py3-none-any.whl", "https://host/s/****/a-1-py3-none-any.whl"),
        ("https://host/f/9Qw3Zx81Er72.tar.gz?t=s3cr3t0t0k3n#key=pw", "https://host/f/****.tar.gz?t=****#key=****"),
        (
            "https://host/a;jsessionid=pw/b, /home/https:/host/x7k2p9q4w1",
            "https://host/a;jsessionid=****/b, /home/https:/host/****",
        ),
    ],
)
def test_free_text_is_redacted(text, shown):
    assert redact(text) == redact(shown) == shown


@pytest.mark.parametrize("alphabet", [ALPHANUMERIC, ALPHANUMERIC + "-_", "0123456789abcdef", string.ascii_lowercase])
def test_random_tokens_in_a_path_are_hidden(alphabet):
    chance = random.Random(0)
    for length in (20, 32, 64):
        for token in ("".join(chance.choices(alphabet, k=length)) for _ in range(200)):
            assert redact(f"https://host/{token}/simple/") == "https://host/****/simple/"


@pytest.mark.parametrize(
    "url",
    [
        f"git+https://host/Lightning-AI/litData.git@{'0a' * 20}#egg=a_very_long_name_indeed&subdirectory=src/a1b2c3d4",
        "git+https://host/huggingface/tokenizers@fix/a1b2c3d4e5",
        f"https://host/PyTorchLightning/a/archive/{'0a' * 20}.zip",
        f"https://host/packages/0a/1b/{'0a' * 30}/a-1.0.tar.gz#sha256={'0a' * 32}",
        "https://host/o/r/releases/download/v0.2.76rc1/a-1.dev3%2Bg0a1b2c3d4-cp311-cp311-manylinux2014_x86_64.whl",
        "https://host/whl/nightly/cu126/20261224/a-2.13.0.dev20261224.tar.gz",
        "https://host/${TOKEN}/api/v4/projects/12345678/simple/",
        "file:///tmp/x7k2p9q4w1/a.whl s3://bucket/run-x7k2p9q4w1/",
    ],
)
def test_a_path_of_names_versions_and_commits_stays(url):
    assert redact(url) == url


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


@pytest.mark.parametrize("form", [AS_PASSWORD, IN_QUERY, IN_PATH], ids=["password", "query", "path"])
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


@pytest.mark.parametrize("where", ["variable", "uv.toml", "requirements"])
def test_a_token_in_the_path_of_an_index_is_hidden(with_uv_files, private, monkeypatch, tmp_path_factory, where):
    private.add(toy.NAME, "1")
    url = f"http://{private.host}/{TOKEN}/simple"
    if where == "variable":
        monkeypatch.setenv("UV_INDEX", url)
    elif where == "uv.toml":
        (file := tmp_path_factory.mktemp("settings") / where).write_text(f"extra-index-url = ['{url}']")
        monkeypatch.setenv("UV_CONFIG_FILE", str(file))
    spec = CellSpec("cell", (toy.NAME,), constraints=(f"--extra-index-url {url}",) if where == "requirements" else ())
    environment = prepare(spec, print)
    assert environment.packages[toy.NAME] == "1" and TOKEN not in repr(environment)
    assert holding_token(with_uv_files.folder) == []


def test_what_a_variable_holds_is_hidden_whatever_it_looks_like(private, monkeypatch):
    monkeypatch.setenv("PW", "opensesame")
    with pytest.raises(DsroundtripError, match="401") as raised:
        prepare(CellSpec("cell", (pin(private, "http://SERVER/${PW}FILE"),)), print)
    assert "opensesame" not in str(raised.value)


def test_a_variable_stands_for_a_credential_in_a_record(user, private, monkeypatch):
    monkeypatch.setenv("PW", TOKEN)
    given = pin(private, "http://HOST?token=${PW}")
    assert [str(item).split("?")[1] for item in prepare(CellSpec("a", (given,)), print).requirements] == ["token=${PW}"]
    assert holding_token(user.folder) == []


@pytest.mark.parametrize("form", [IN_QUERY, IN_PATH], ids=["query", "path"])
def test_two_urls_that_look_alike_once_hidden_are_not_the_same_code(private, form):
    forms = {name: form.replace(TOKEN, TOKEN + name) for name in "ab"}
    one, two = (prepare(CellSpec(name, (pin(private, own),)), print) for name, own in forms.items())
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
