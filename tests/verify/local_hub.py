"""The three calls of the Hub's API that reading a private dataset takes, on 127.0.0.1."""

import contextlib
import hashlib
import json
import threading
from urllib.parse import unquote

from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

NAME = "team/notes"
TOKEN = "hf_" + "OnlyForTheTests0" * 2


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    """Its address. The folder is the dataset NAME."""

    def entry(path):
        name = str(path.relative_to(folder))
        if path.is_dir():
            return {"type": "directory", "path": name, "oid": "0" * 40}
        content = path.read_bytes()
        return {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}

    @Request.application
    def app(request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Response("Invalid credentials", 401, {"X-Error-Code": "RepoNotFound"})
        if request.path == f"/api/datasets/{NAME}" or request.path.startswith(f"/api/datasets/{NAME}/revision/"):
            return Response(json.dumps({"id": NAME, "sha": "0" * 40}))
        if request.path.startswith(start := f"/api/datasets/{NAME}/tree/main"):
            path = folder / unquote(request.path.removeprefix(start)).strip("/")
            if path.is_dir():
                below = path.rglob("*") if request.args["recursive"].lower() == "true" else path.iterdir()
                return Response(json.dumps([entry(one) for one in below]))
        elif (path := folder / request.path.removeprefix(f"/datasets/{NAME}/resolve/main/").lstrip("/")).is_file():
            content = path.read_bytes()
            return Response(content).make_conditional(request, accept_ranges=True, complete_length=len(content))
        return Response("Entry not found", 404, {"X-Error-Code": "EntryNotFound"})

    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
