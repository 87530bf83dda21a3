"""Hiding the credentials that a URL can hold: its user info, and tokens in its path, query or fragment."""

import os
import re

MASK = "****"

# A path keeps only one of a URL's two slashes. A password may hold a slash, so `:80/` is what tells a port from it.
_USER_INFO = re.compile(r"(ssh://|://|https?:/(?!/))([^\s/]+|[^\s/:@\[]+:(?!\d+/)[^\s@]+)@")
_PATH = re.compile(r"(https?://?[^\s/?#]+)(/[^\s?#'\"`<>)]*)", re.IGNORECASE)
_QUERY = re.compile(r"(:/[^\s?]{1,2000}\?)([^\s#'\"`<>)]+)")
_FRAGMENT = re.compile(r"(:/[^\s#]{1,4000}#)([^\s'\"`<>)]+)")
# uv fills in ${NAME} from the environment, so the text itself gives nothing away.
_VARIABLE = re.compile(r"([^:]*:)?\$\{\w+\}")
_SECRET_KEY = re.compile(r"token|key|secret|sig|pass|pwd|auth|cred|jwt|code|session", re.IGNORECASE)
_PLAIN_KEYS = ("ref", "rev", "branch", "tag", "path", "subdirectory", "version", "egg")
_HASH = re.compile(r"(md5|sha\d+)=[0-9a-f]+\W*")
# Under any other key, a value of this length may be a token.
_TOKEN_LENGTH = 16

# What people name things with: a word, in any of the usual cases, with a short number. Or a number, up to a date.
_HUMPS = r"(?:Py)?[A-Z]{0,4}[a-z]{3,14}(?:[A-Z]{1,3}[a-z]{2,14}){0,3}[A-Z]{0,3}|[A-Z][a-z]{2}(?:[A-Z][a-z]{3,14}){1,3}"
_WORD = re.compile(rf"([a-z]{{1,15}}|[A-Z]{{1,8}}|[A-Z][a-z]{{1,2}}|{_HUMPS})\d{{0,4}}")
_NUMBER = re.compile(r"[a-z]{0,4}\d{1,8}|\d{1,4}(a|b|rc)\d{1,2}")
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{7}|secret", re.IGNORECASE)
_ODD_CHARACTERS = 8
_BEFORE_A_TOKEN = ("t", "token", "tokens", "key", "auth", "priv")
# A wheel's name, a commit in the address of its files, and the hash under which an index keeps a file.
_PUBLIC = re.compile(
    r"(/[^/]+-[^/]+-[^/]+\.whl(?:\.metadata)?(?![^/:,.;])"
    r"|/(?:archive|tarball|zipball|commit|raw|blob|resolve)/[0-9a-f]{7,40}\b"
    r"|/packages/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}\b)"
)
_REPOSITORY = re.compile(r"(/[^/]+$)")
_SEGMENT = re.compile(r"/(\$\{\w+\}|[^/]*?)((?:\.git|\.zip|\.tgz|\.tar\.\w+)?[:,.;]?)(?=/|$)")


def redact(text: str) -> str:
    """Any text, with MASK in place of each credential in its URLs. Text that has none is unchanged."""
    return redact_tokens(_USER_INFO.sub(_user_info, text))


def redact_tokens(text: str) -> str:
    """As `redact`, but user info stays."""
    text = _PATH.sub(_path, text)
    for part in (_QUERY, _FRAGMENT):
        text = part.sub(lambda url: url[1] + "&".join(map(_parameter, url[2].split("&"))), text)
    return text


def with_variables(text: str, given: str) -> str:
    """Undoes uv's filling in of each ${NAME} that is in `given`. A short value would match by chance."""
    for name in set(re.findall(r"\$\{(\w+)\}", given)):
        if len(value := os.environ.get(name, "")) >= 6:
            text = text.replace(value, f"${{{name}}}")
    return text


def _user_info(url: re.Match[str]) -> str:
    is_account = url[1] == "ssh://" and ":" not in url[2]
    return url[0] if is_account or _VARIABLE.fullmatch(url[2]) else f"{url[1]}{MASK}@"


def _path(url: re.Match[str]) -> str:
    is_git = url.string.endswith("git+", 0, url.start())
    path, at, revision = url[2].rpartition("@") if is_git and "@" in url[2] else (url[2], "", "")
    parts = (_REPOSITORY if is_git else _PUBLIC).split(path)
    parts[::2] = (_SEGMENT.sub(_segment, part) for part in parts[::2])
    return url[1] + "".join(parts) + at + revision


def _segment(found: re.Match[str]) -> str:
    name, ending = found.groups()
    is_announced = found.string.endswith(tuple(f"/{word}" for word in _BEFORE_A_TOKEN), 0, found.start())
    if "=" in name.rstrip("="):
        return "/" + ";".join(map(_parameter, name.split(";"))) + ending
    is_secret = name and not _VARIABLE.fullmatch(name) and (is_announced or _may_be_a_token(name))
    return f"/{MASK}{ending}" if is_secret else found[0]


def _may_be_a_token(text: str) -> bool:
    """Whether too much of it is neither words nor short numbers."""
    pieces = re.split(r"%[0-9A-Fa-f]{2}|[\W_]", text)
    odd = (one for one in pieces if _UNSPEAKABLE.search(one) or not (_WORD.fullmatch(one) or _NUMBER.fullmatch(one)))
    return sum(map(len, odd)) >= _ODD_CHARACTERS or "secret" in map(str.lower, pieces)


def _parameter(text: str) -> str:
    key, value = text.split("=", 1) if "=" in text.rstrip("=") else ("", text)
    if key in _PLAIN_KEYS or _HASH.fullmatch(text) or _VARIABLE.fullmatch(value):
        return text
    is_secret = _SECRET_KEY.search(key) or len(value) >= _TOKEN_LENGTH or _may_be_a_token(value)
    return text.removesuffix(value) + MASK if is_secret else text
