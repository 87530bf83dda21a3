"""What an error from an object store's client means, and its words without any credential."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

_MOST_CHARACTERS = 240
_PASSING_STATUSES = (408, 429)
# Errors of these classes come from the user's setup, so trying again cannot help.
_SETUP = re.compile(r"Credential|Profile|Config|Token|Authentication|Offline|Validation|Certificate")
_CLIENTS = ("aiobotocore", "aiohttp", "azure", "boto3", "botocore", "gcsfs", "google", "httpx", "requests", "urllib3")
# Lance, Delta and litdata share a client in Rust, whose errors arrive as text.
_OUTAGE = re.compile(
    r"error sending request|error decoding response body|request or response body error|HTTP error|timed out"
    r"|connection (closed|reset|refused)|dns error|status code: (400|401|403|408|412|429|5\d\d)"
    r"|necessary privileges|(valid|loading|resolve|provide) (authentication )?credentials"
    # Its word for all else. An object that is gone has other words, and one that is cut has these with a range.
    r"|Generic (S3|GCS|MicrosoftAzure) error(?!.*\brange\b)",
    re.IGNORECASE | re.DOTALL,
)
_SECRET_VARIABLE = re.compile(r"KEY|SECRET|TOKEN|PASSWORD|CONNECTION_STRING")
_IN_A_URL = re.compile(r"(?<=://)[^\s/]+(?=@)|(?<=\?)[\w%.-]+=[^\s'\")]*")
_SECRETS = re.compile(
    r"(?:(?<=Bearer )|(?<=SharedKey )|(?<=Credential=)|(?<=Signature=)|(?<=AccountKey=)|(?<=sig=))[^\s'\"]+"
    r"|\b(?:A[KS]IA[A-Z0-9]{12,}|hf_\w{16,})|(?=[\w+/=]*[A-Z])(?=[\w+/=]*\d)[\w+/=]{40,}"
)
# A refusal's XML repeats the key and the token that it refuses.
_XML = re.compile(r"<(\?xml|Error>).*?<Code>(\w+)</Code>.*", re.DOTALL)
# Colours, and places in a library's Rust source.
_NOISE = re.compile(r"\x1b\[\d+m|,? \S+\.rs:\d+:\d+")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _status(error: BaseException) -> int | None:
    """Of the HTTP answer. Each client keeps it in another place."""
    for one in _chain(error):
        response = getattr(one, "response", None)
        places = [getattr(response, "status_code", None), getattr(one, "status", None)]
        if type(one).__module__.startswith("gcsfs"):  # aiohttp gives a broken body the code 400.
            places.append(getattr(one, "code", None))
        if isinstance(response, dict):
            places.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
        for status in places:
            if isinstance(status, int) and 300 <= status < 600:
                return status
    return None


def is_absence(error: BaseException) -> bool:
    """The store says that there is no such object. The Hub says the same when it refuses a token."""
    if not isinstance(error, FileNotFoundError) or _status(error) not in (None, 404):
        return False
    return not os.path.isabs(error.filename or "")  # That is a file of credentials.


def is_past_the_end(error: BaseException) -> bool:
    return _status(error) == 416


def is_refusal(error: BaseException) -> bool:
    """A try that comes later would meet it too."""
    if (status := _status(error)) is not None:
        return status < 500 and status not in _PASSING_STATUSES
    if isinstance(error, json.JSONDecodeError):  # A listing that broke off.
        return False
    if isinstance(error, (PermissionError, FileNotFoundError, ValueError, TypeError)):
        return True
    return any(_SETUP.search(type(one).__name__) for one in _chain(error))


def is_from_the_network(error: BaseException) -> bool:
    """For the errors of a library that both fetches and decodes. What is gone or cut is the data's fault."""
    if _status(error) in (404, 416):
        return False
    return any(
        isinstance(one, (ConnectionError, TimeoutError))
        or type(one).__module__.startswith(_CLIENTS)
        or _OUTAGE.search(str(one))
        for one in _chain(error)
    )


def masked_urls(text: str) -> str:
    return _IN_A_URL.sub("****", text)


def words_of(error: BaseException) -> str:
    text = _NOISE.sub("", _XML.sub(r"\2", str(error)))
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:  # A shorter one would match by chance.
            text = text.replace(secret, "****")
    text = " ".join(_SECRETS.sub("****", masked_urls(text)).split())
    if len(text) > _MOST_CHARACTERS:  # Clients in Rust end with the cause.
        text = f"{text[: _MOST_CHARACTERS // 2]} ... {text[-_MOST_CHARACTERS // 2 :]}"
    status = _status(error)
    return f"{f'HTTP {status}' if status else type(error).__name__}: {text}".rstrip(":. ")
