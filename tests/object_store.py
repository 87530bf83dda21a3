"""A bucket on a real S3 server, for the fixture `s3`. The server is `s3_server.py`."""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

KEY_ID = "AKIATESTSONLY0000000"
SECRET = "dummy/Secret+ForTheTests0000000000000000"
_STORE_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_", "FSSPEC_", "LIGHTNING_", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")


def forget_the_users_stores(folder):
    """Before any client is imported. A user's settings could send a test to their servers, with their keys."""
    for name in [name for name in os.environ if name.startswith(_STORE_VARIABLES)]:
        del os.environ[name]
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "FSSPEC_CONFIG_DIR"):
        os.environ[name] = f"{folder}/absent"
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


class Server(NamedTuple):
    port: int
    tls_port: int
    folder: Path


class Served(NamedTuple):
    method: str
    path: str
    size: int
    # The access key that signed the request.
    key_id: str
    was_faulty: bool


@contextlib.contextmanager
def running_server(folder):
    command = [sys.executable, Path(__file__).with_name("s3_server.py"), folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(*map(int, process.stdout.readline().split()), folder)
        finally:
            process.kill()  # A forked process may hold its input open.


class Bucket:
    """`set_variable` makes a variable known to the test and to its commands.

    A fault applies to reads of paths that contain `name`. It lets `after` of them pass, and then strikes `times`
    times, or for good if that is None.
    """

    def __init__(self, server, set_variable):
        self._server, self._set_variable = server, set_variable
        self.name = f"bucket-{uuid.uuid4().hex[:8]}"
        self.url = f"s3://{self.name}"
        self.endpoint = f"http://127.0.0.1:{server.port}"
        self._order(heal=True, page_size=None, forget=True)
        self._request("PUT", f"/{self.name}")
        for name, value in {
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ALLOW_HTTP": "true",
            "AWS_METADATA_ENDPOINT": self.endpoint,  # Clients in Rust cannot turn it off.
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.endpoint,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }.items():
            set_variable(name, value)

    def use_tls(self):
        """litdata reads chunks with a client that refuses plain HTTP."""
        self.endpoint = f"https://127.0.0.1:{self._server.tls_port}"
        self._set_variable("AWS_ENDPOINT_URL", self.endpoint)
        for name in ("AWS_CA_BUNDLE", "SSL_CERT_FILE"):
            self._set_variable(name, str(self._server.folder / "ca.pem"))

    def upload(self, path, name=None):
        """A file, or a folder with all below it. Returns its URL."""
        path = Path(path)
        name = name or path.name
        if path.is_file():
            return self.put(name, path.read_bytes())
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            self.put(f"{name}/{file.relative_to(path)}", file.read_bytes())
        return f"{self.url}/{name}"

    def put(self, name, content):
        self._request("PUT", f"/{self.name}/{quote(name)}", content)
        return f"{self.url}/{name}"

    def get(self, name):
        return self._request("GET", f"/{self.name}/{quote(name)}")

    def delete(self, name):
        self._request("DELETE", f"/{self.name}/{quote(name)}")

    def page_listings(self, size):
        self._order(page_size=size)

    def drop_connections(self, name="", times=1, after=0):
        """In the middle of the body."""
        self._add_fault(name, times, after, ["GET"], drops=True)

    def answer(self, status, name="", times=1, after=0, methods=("GET", "HEAD")):
        """With 400 for an expired token, 403, 500 or 503."""
        self._add_fault(name, times, after, methods, status=status)

    def stall(self, seconds, name="", times=1, after=0):
        self._add_fault(name, times, after, ["GET"], seconds=seconds)

    def go_away(self, name="", after=0):
        """Every connection ends with no answer."""
        self._add_fault(name, None, after, ["GET", "HEAD"], vanishes=True)

    def heal(self):
        self._order(heal=True)

    def served(self):
        """The reads since the last call."""
        return [Served(*entry) for entry in self._order(forget=True) if entry[0] in ("GET", "HEAD")]

    def _add_fault(self, name, times, after, methods, **fault):
        self._order(fault={"name": name, "times": times, "after": after, "methods": methods, **fault})

    def _order(self, **order):
        return json.loads(self._request("POST", "/_control", json.dumps(order).encode()))

    def _request(self, method, path, body=None):
        # moto checks no signature, and takes a request without one for a stranger's.
        signed = f"AWS4-HMAC-SHA256 Credential={KEY_ID}/20260101/us-east-1/s3/aws4_request, Signature=0"
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._server.port, timeout=60)) as connection:
            connection.request(method, path, body, {"Authorization": signed, "Content-Type": "binary/octet-stream"})
            response = connection.getresponse()
            content = response.read()
        assert response.status < 300, content
        return content
