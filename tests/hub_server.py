"""As much of the Hub's HTTP interface as `hf://` takes, on 127.0.0.1. It serves one folder as one dataset."""

import contextlib
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

REPOSITORY = "team/rows"
TOKEN = "hf_dummyTokenForTheTests0000"
_PAGE = 2
_COMMIT = "0" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, folder = urlsplit(self.path), self.server.folder
        path, query = unquote(url.path), parse_qs(url.query)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        asked = re.fullmatch(rf"(?:/api)?/datasets/{REPOSITORY}(?:/([\w-]+)/(?:main|{_COMMIT})/?(.*))?", path)
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            self._send(401, {"error": "Invalid credentials"}, {"X-Error-Code": "RepoNotFound"})
        elif asked is None:
            self._send(404, {"error": "Not found"}, {"X-Error-Code": "RepoNotFound"})
        elif asked[1] in (None, "revision"):
            self._send(200, {"id": REPOSITORY, "sha": _COMMIT})
        elif asked[1] == "paths-info":
            named = [folder / name for name in parse_qs(body)["paths"]]
            self._send(200, [self._entry(one) for one in named if one.exists()])
        elif asked[1] == "tree" and (folder / asked[2]).is_dir():
            self._tree(folder / asked[2], query)
        elif asked[1] == "resolve" and (folder / asked[2]).is_file():
            self._file((folder / asked[2]).read_bytes())
        else:
            self._send(404, {"error": "No such entry"}, {"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_POST = do_GET

    def _tree(self, folder, query):
        recursive, start = query.get("recursive", ["false"])[0], int(query.get("cursor", [0])[0])
        paths = sorted(folder.rglob("*") if recursive.lower() == "true" else folder.iterdir())
        later = f"{self.server.url}{urlsplit(self.path).path}?recursive={recursive}&cursor={start + _PAGE}"
        headers = {"Link": f'<{later}>; rel="next"'} if paths[start + _PAGE :] else {}
        self._send(200, [self._entry(one) for one in paths[start : start + _PAGE]], headers)

    def _entry(self, path):
        content = path.read_bytes() if path.is_file() else b""
        return {
            "type": "file" if path.is_file() else "directory",
            "path": path.relative_to(self.server.folder).as_posix(),
            "size": len(content),
            "oid": hashlib.sha1(content).hexdigest(),
        }

    def _file(self, content):
        headers = {"ETag": f'"{hashlib.sha1(content).hexdigest()}"', "X-Repo-Commit": _COMMIT}
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            self._send(206, content[int(wanted[1]) : int(wanted[2] or len(content)) + 1], headers)
        else:
            self._send(200, content, headers)

    def _send(self, status, content, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    """Gives the value for HF_ENDPOINT."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.folder, server.url = folder, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
