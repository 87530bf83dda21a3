"""Releases of a tiny storage library, as real wheels and source trees, whose faults come and go."""

import base64
import http.server
import json
import threading
import zipfile

NAME = "dsroundtrip-toy-store"
_SOURCE = """\
import pickle
__version__ = "{version}"

def save(samples, path):
    samples = [{{key: {stored} for key, item in row.items()}} for row in samples]
    (path / "{file}").write_bytes(pickle.dumps(samples))

def load(path):
    return pickle.loads(next(file for name in {readable} for file in path.glob(name)).read_bytes())
"""
HONEST, NONE_TO_ZERO, CUTS_LISTS = "item", "0 if item is None else item", "item[:1] if type(item) is list else item"
REFUSES_NONE = "item + 0"
TOKEN = "s3cr3t0t0k3n"
ADAPTER = """
from dsroundtrip_toy_store import load as read, save as write
families = ["uniform-scalars", "none-fields", "ragged-lists"]
"""


def source(version, stored=HONEST, file="v1", readable=("v1",)):
    return _SOURCE.format(version=version, stored=stored, file=file, readable=readable)


def wheel(folder, version, requires=None, **behaviour):
    folder.mkdir(exist_ok=True)
    stem = f"{NAME.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {version}\n"
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("dsroundtrip_toy_store.py", source(version, **behaviour))
        archive.writestr(f"{stem}.dist-info/METADATA", metadata + (f"Requires-Dist: {requires}\n" if requires else ""))
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    return path


def tree(folder, version, **behaviour):
    folder.mkdir()
    (folder / "dsroundtrip_toy_store.py").write_text(source(version, **behaviour))
    build = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    (folder / "pyproject.toml").write_text(f'{build}[project]\nname = "{NAME}"\nversion = "{version}"\n')
    return folder


class Index(http.server.ThreadingHTTPServer):
    """A package index on 127.0.0.1. A private one wants TOKEN as a password or in the query."""

    def __init__(self, folder, private=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        folder.mkdir()
        self.folder, self.private = folder, private
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/simple"
        self.uploaded = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, version, uploaded=None, requires=(), tag="py3-none-any", source=""):
        """Returns the file's path in a URL."""
        module = name.replace("-", "_")
        info, file = f"{module}-{version}.dist-info", f"{module}-{version}-{tag}.whl"
        metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
        with zipfile.ZipFile(self.folder / file, "w") as archive:
            archive.writestr(f"{module}.py", source)
            archive.writestr(f"{info}/METADATA", "\nRequires-Dist: ".join([*metadata, *requires]) + "\n")
            archive.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
            archive.writestr(f"{info}/RECORD", "")
        self.uploaded[file] = uploaded
        return f"/files/{file}"


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        name = path.rstrip("/").rpartition("/")[2].replace("%2B", "+")
        files = [
            {"filename": file, "url": f"/files/{file}", "hashes": {}}
            | ({"upload-time": f"{date}T12:00:00Z"} if date else {})
            for file, date in self.server.uploaded.items()
            if file.startswith(name.replace("-", "_") + "-")
        ]
        if self.server.private and TOKEN not in login + query:
            self._answer(401)
        elif path.startswith("/simple/") and files:
            page = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
            self._answer(200, json.dumps(page).encode(), "application/vnd.pypi.simple.v1+json")
        elif name in self.server.uploaded:
            self._answer(200, (self.server.folder / name).read_bytes())
        else:
            self._answer(404)

    do_HEAD = do_GET

    def _answer(self, status, body=b"", content_type="application/octet-stream"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass
