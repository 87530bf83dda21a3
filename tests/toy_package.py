"""Releases of a tiny storage library, as real wheels and source trees, whose faults come and go."""

import base64
import hashlib
import http.server
import json
import subprocess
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
_BACKEND = """\
import zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    stem = "dsroundtrip_toy_store-{version}"
    with zipfile.ZipFile(f"{{folder}}/{{stem}}-py3-none-any.whl", "w") as archive:
        archive.write("dsroundtrip_toy_store.py")
        archive.writestr(f"{{stem}}.dist-info/METADATA", "Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}")
        archive.writestr(f"{{stem}}.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any")
        archive.writestr(f"{{stem}}.dist-info/RECORD", "")
    return f"{{stem}}-py3-none-any.whl"

build_editable = build_wheel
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
    """It builds itself, so it needs no index."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dsroundtrip_toy_store.py").write_text(source(version, **behaviour))
    (folder / "backend.py").write_text(_BACKEND.format(name=NAME, version=version))
    build = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    (folder / "pyproject.toml").write_text(f'{build}[project]\nname = "{NAME}"\nversion = "{version}"\n')
    return folder


def commit(folder):
    """Commits all of it to the branch main, and gives the commit."""
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init --initial-branch main", "add .", "commit --message Change", "rev-parse HEAD"):
        done = subprocess.run([*git, *command.split()], check=True, capture_output=True, text=True)
    return done.stdout.strip()


class Index(http.server.ThreadingHTTPServer):
    """A package index on 127.0.0.1. A private one wants TOKEN as a password or in the path or the query."""

    def __init__(self, folder, private=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        folder.mkdir()
        self.folder, self.private = folder, private
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/simple"
        self.uploaded, self.asked = {}, []
        # How the paths end to which it gives no answer.
        self.hangs_up_on = None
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
        self.server.asked.append(path)
        if self.server.hangs_up_on and path.endswith(self.server.hangs_up_on):
            return
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        name = path.rstrip("/").rpartition("/")[2].replace("%2B", "+")
        files = [
            {"filename": file, "url": f"../../files/{file}", "hashes": {"sha256": self._hash(file)}}
            | ({"upload-time": f"{date}T12:00:00Z"} if date else {})
            for file, date in self.server.uploaded.items()
            if file.startswith(name.replace("-", "_") + "-")
        ]
        if self.server.private and TOKEN not in login + path + query:
            self._answer(401)
        elif "/simple/" in path and files:
            page = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
            self._answer(200, json.dumps(page).encode(), "application/vnd.pypi.simple.v1+json")
        elif name in self.server.uploaded:
            self._answer(200, (self.server.folder / name).read_bytes())
        else:
            self._answer(404)

    do_HEAD = do_GET

    def _hash(self, file):
        return hashlib.sha256((self.server.folder / file).read_bytes()).hexdigest()

    def _answer(self, status, body=b"", content_type="application/octet-stream"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass
