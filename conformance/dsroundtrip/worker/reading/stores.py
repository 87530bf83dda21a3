"""Calls to object stores, through fsspec. An error that passes is retried, and one that lasts ends the run.

A library may wrap or swallow an error from the file that it reads. So the runner's `Access` remembers it, and the host
hears of it in place of whatever the library made of it.
"""

from __future__ import annotations

import contextlib
import functools
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn, TypeVar

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import store_errors
from dsroundtrip.worker.reading.remote_file import Blocks
from dsroundtrip.worker.stage import StageFile

T = TypeVar("T")


class Store(NamedTuple):
    # It gives fsspec this scheme.
    package: str
    # Where its client looks for credentials.
    credentials: str


STORES = {
    "s3": Store("s3fs", "the AWS_ variables or ~/.aws; a public bucket takes FSSPEC_S3_ANON=true"),
    "gs": Store("gcsfs", "GOOGLE_APPLICATION_CREDENTIALS or gcloud's application default login"),
    "az": Store("adlfs", "the AZURE_STORAGE_ variables or `az login`"),
    "hf": Store("huggingface-hub", "HF_TOKEN or `hf auth login`"),
}
_ALIASES = {"s3a": "s3", "gcs": "gs", "abfs": "az", "abfss": "az"}
_ONLY = f"only {', '.join(f'{name}://' for name in STORES)} and local files"
_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+]+)://([^/]*)(.*)", re.DOTALL)
# Azure writes the container before the account, where other URLs have the user. A password may hold a slash.
_AZURE_HOST = re.compile(r"[a-z0-9-]+@[a-z0-9]+\.(dfs|blob)\.core\.windows\.net")
_CREDENTIALS = re.compile(r"^([^/]*|[^/:]*:.*)@|\?[\w%.-]+=", re.DOTALL)

_CLIENTS_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_", "HF_")
REPLACED = "it was replaced while it was read. Run this again once nothing writes to it."
DELETED = "it was deleted while it was read. Run this again once nothing writes to the dataset."
_NO_VERDICT = "That says nothing of the data."

# For how many seconds a call is tried again, outside a runner.
HOST_PATIENCE = 15.0
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_LONGEST_SILENCE = 15.0
# For importing the client, and finding its credentials.
_SECONDS_TO_START = 10.0


class Unreachable(BaseException):
    """The store did not give what it holds, which says nothing of the data. The message is fit to print.

    It is no `Exception`, so that no handler of damaged files takes it for one.
    """


def is_url(location: str) -> bool:
    return bool(_URL.match(location))


def checked_url(text: str) -> str:
    """For what a user typed. Credentials in it would reach reports, process lists and a cluster's tasks."""
    scheme, rest = _scheme_of(text), text.partition("://")[2]
    if scheme not in STORES:
        raise SetupError(f"{scheme}:// is not read, {_ONLY}. Open it in a Python source.")
    azure_host = _AZURE_HOST.match(rest) if scheme == "az" else None
    if _CREDENTIALS.search(rest[azure_host.end() :] if azure_host else rest):
        raise SetupError(
            f"the {scheme}:// URL holds a password or a query, and is not repeated here. Leave that out: "
            f"credentials come from {STORES[scheme].credentials}."
        )
    if not rest.partition("/")[0]:
        raise SetupError(f"{text} names no bucket.")
    return f"{scheme}://{rest}"


def package_for(url: str) -> str:
    return _store_of(url).package


def _store_of(url: str) -> Store:
    return STORES[_scheme_of(url)]


def _scheme_of(url: str) -> str:
    scheme = url.partition("://")[0].lower()
    return _ALIASES.get(scheme, scheme)


class Access:
    """What one runner knows of the stores. A forked process has its own, so no client crosses a fork."""

    def __init__(self, stage: StageFile) -> None:
        self.stage = stage
        self.patience = HOST_PATIENCE
        # Why the request in hand cannot be answered.
        self.outage = ""
        # These may be kept, since the host finds out at the end whether a file was replaced.
        self.blocks = Blocks()
        self.sizes: dict[str, int] = {}

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        global _access
        _access, self.outage = self, ""
        self.stage.begin()
        try:
            yield
        finally:
            _access = None


_access: Access | None = None


def access() -> Access | None:
    """None on the host."""
    return _access


def give_up(url: str, problem: str) -> NoReturn:
    message = f"{store_errors.masked_urls(url)} was not checked: {problem}"
    _file_system.cache_clear()  # A notebook may try again after a new login.
    if _access:
        _access.outage = message = _access.outage or message
        _access.stage.cut_off()
    raise Unreachable(message) from None


def call(url: str, action: Callable[[Any], T]) -> T:
    """`action` is given the URL's file system. Raises FileNotFoundError or `Unreachable`, and nothing else."""
    if _scheme_of(url) not in STORES:  # A row may name its file by any URL.
        give_up(url, f"{_ONLY} are read.")
    if _access is None:
        return _with_retries(url, action, HOST_PATIENCE)
    if _access.outage:
        raise Unreachable(_access.outage)
    with _access.stage.waiting_for(store_errors.masked_urls(url), 2 * _access.patience + _SECONDS_TO_START):
        return _with_retries(url, action, _access.patience)


def _with_retries(url: str, action: Callable[[Any], T], patience: float) -> T:
    scheme, host = _scheme_of(url), url.split("/")[2]
    root = f"{scheme}://{host if scheme == 'az' else ''}"  # Azure's may name the account.
    variables = frozenset(item for item in os.environ.items() if item[0].startswith(_CLIENTS_VARIABLES))
    started, pause, tries = time.monotonic(), _FIRST_PAUSE, 0
    while True:
        tries += 1
        try:
            return action(_file_system(root, patience, os.getpid(), variables))
        except MemoryError:
            raise
        except ImportError as error:
            give_up(url, f"reading it needs {package_for(url)} ({error}). Install it.")
        except Exception as error:
            if store_errors.is_absence(error):
                raise FileNotFoundError(2, "No such object", store_errors.masked_urls(url)) from None
            if store_errors.is_past_the_end(error):
                give_up(url, REPLACED)
            if store_errors.is_refusal(error):
                where = _store_of(url).credentials
                give_up(url, f"access to it failed ({store_errors.words_of(error)}). Credentials come from {where}.")
            if tries > 1 and (seconds := time.monotonic() - started) + pause > patience:
                give_up(url, f"{tries} tries in {seconds:.0f} s failed ({store_errors.words_of(error)}). {_NO_VERDICT}")
        time.sleep(pause * random.SystemRandom().uniform(0.5, 1))  # Or all readers would come back at once.
        pause = min(2 * pause, _LONGEST_PAUSE)


@functools.lru_cache(maxsize=8)
def _file_system(root: str, patience: float, pid: int, variables: frozenset[tuple[str, str]]) -> Any:
    """A client serves one process, with the credentials that its variables named."""
    import fsspec

    system = fsspec.core.url_to_fs(root, skip_instance_cache=True, use_listings_cache=False)[0]
    if root.startswith("s3://"):  # Its three layers of retries would multiply to minutes.
        system.retries = 1
        system.read_timeout = min(patience / 2, _LONGEST_SILENCE)
        system.config_kwargs = {"retries": {"total_max_attempts": 1}, **system.config_kwargs}
    return system


def storage_options(url: str, with_keys: bool = False) -> dict[str, str] | None:
    """For Lance's and Delta's client, so that it reaches the same S3 as fsspec does. It reads little of ~/.aws.

    Keys that are given `with_keys` are not renewed, so they suit only a short use.
    """
    if _scheme_of(url) != "s3":
        return None

    def options_of(system: Any) -> dict[str, str]:
        import botocore.session

        session, endpoint = botocore.session.Session(system.kwargs.get("profile")), system.s3.meta.endpoint_url
        options = {"aws_region": session.get_config_variable("region")}
        if not endpoint.endswith(".amazonaws.com"):
            options |= {"aws_endpoint": endpoint, "allow_http": str(endpoint.startswith("http:")).lower()}
        if system.anon:
            options["aws_skip_signature"] = "true"
        elif with_keys and (found := session.get_credentials()):
            keys = found.get_frozen_credentials()
            options |= {"aws_access_key_id": keys.access_key, "aws_secret_access_key": keys.secret_key}
            options["aws_session_token"] = keys.token
        return {name: value for name, value in options.items() if value}

    return call(url, options_of)


@contextlib.contextmanager
def fetching(url: str) -> Iterator[None]:
    """Around a library's own access, with its own retries. If it stalls meanwhile, the store is taken for the cause."""
    try:
        with _access.stage.waiting_for(url) if _access else contextlib.nullcontext():
            yield
    except SetupError:
        raise
    except Exception as error:
        if store_errors.is_from_the_network(error):
            give_up(url, f"the store failed ({store_errors.words_of(error)}). {_NO_VERDICT}")
        with contextlib.suppress(FileNotFoundError):  # Words that are not known here may stand for an outage too.
            call(url, lambda system: system.info(url, refresh=True))
        raise
