"""Hiding the credentials that a URL can hold: its user info, and tokens in its query."""

import re

MASK = "****"

# A path keeps only one of a URL's two slashes. A password may hold a slash, so `:80/` is what tells a port from it.
_USER_INFO = re.compile(r"(ssh://|://|https?:/(?!/))([^\s/]+|[^\s/:@\[]+:(?!\d+/)[^\s@]+)@")
_QUERY = re.compile(r"(:/[^\s?]{1,2000}\?)([^\s#'\"`<>)]+)")
# uv fills in ${NAME} from the environment, so the text itself gives nothing away.
_VARIABLE = re.compile(r"([^:]*:)?\$\{\w+\}")
_SECRET_KEY = re.compile(r"token|key|secret|sig|pass|pwd|auth|cred|jwt|code|session", re.IGNORECASE)
_PLAIN_KEYS = ("ref", "rev", "branch", "tag", "path", "subdirectory", "version")
# Under any other key, a value of this length may be a token.
_TOKEN_LENGTH = 16


def redact(text: str) -> str:
    """Any text, with MASK in place of each credential in its URLs. Text that has none is unchanged."""
    return redact_queries(_USER_INFO.sub(_user_info, text))


def redact_queries(text: str) -> str:
    return _QUERY.sub(lambda url: url[1] + "&".join(map(_parameter, url[2].split("&"))), text)


def _user_info(url: re.Match[str]) -> str:
    is_account = url[1] == "ssh://" and ":" not in url[2]
    return url[0] if is_account or _VARIABLE.fullmatch(url[2]) else f"{url[1]}{MASK}@"


def _parameter(text: str) -> str:
    key, value = text.split("=", 1) if "=" in text.rstrip("=") else ("", text)
    is_secret = _SECRET_KEY.search(key) or (len(value) >= _TOKEN_LENGTH and key not in _PLAIN_KEYS)
    return text.removesuffix(value) + MASK if is_secret and not _VARIABLE.fullmatch(value) else text
