"""moto's S3 on 127.0.0.1, behind a layer that counts what it serves and misbehaves on request.

It runs as a process of its own, and prints its two ports: one plain and one with TLS. `object_store.py` starts it.
"""

import datetime as dt
import ipaddress
import json
import logging
import socket
import sys
import threading
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from moto.moto_server.werkzeug_app import MotoRequestHandler, create_backend_app
from werkzeug.serving import make_server
from werkzeug.test import run_wsgi_app
from werkzeug.wrappers import Request, Response

CODES = {400: "ExpiredToken", 403: "AccessDenied", 500: "InternalError", 503: "SlowDown"}


class Unreliable:
    def __init__(self):
        self._moto = create_backend_app("s3")
        self._lock = threading.Lock()
        self._faults, self._served, self._page_size = [], [], None

    def __call__(self, environ, start_response):
        request = Request(environ, shallow=environ["PATH_INFO"] != "/_control")
        if request.path == "/_control":
            return Response(json.dumps(self._obey(json.loads(request.data))))(environ, start_response)
        if self._page_size and request.method == "GET" and ("list-type" in request.args or "prefix" in request.args):
            query = dict(parse_qsl(environ["QUERY_STRING"], keep_blank_values=True))
            environ["QUERY_STRING"] = urlencode(
                query | {"max-keys": min(int(query.get("max-keys", 1000)), self._page_size)}
            )
        with self._lock:
            fault = self._fault_for(request)
            if "status" in fault:
                body = f"<Error><Code>{CODES[fault['status']]}</Code><Message>Refused by the test</Message></Error>"
                response = Response(body, fault["status"], content_type="application/xml")
            else:
                response = Response(*run_wsgi_app(self._moto, environ, buffered=True))
            body = b"" if request.method == "HEAD" else response.get_data()
            credential = request.headers.get("Authorization", "").partition("Credential=")[2].partition("/")[0]
            self._served.append([request.method, request.path, len(body), credential, bool(fault)])
        time.sleep(fault.get("seconds", 0))
        if fault.get("vanishes"):
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        if fault.get("drops"):
            start_response(response.status, list(response.headers))
            return _half(body, environ["werkzeug.socket"])
        return response(environ, start_response)

    def _obey(self, order):
        with self._lock:
            if "fault" in order:
                self._faults.append(order["fault"])
            if order.get("heal"):
                self._faults = []
            self._page_size = order.get("page_size", self._page_size)
            served = self._served
            if order.get("forget"):
                self._served = []
            return served

    def _fault_for(self, request):
        for fault in self._faults:
            if fault["name"] not in request.path or request.method not in fault["methods"] or fault["times"] == 0:
                continue
            if fault["after"]:
                fault["after"] -= 1
                continue
            if fault["times"] is not None:
                fault["times"] -= 1
            return fault
        return {}


def _half(body, connection):
    yield body[: len(body) // 2]
    connection.shutdown(socket.SHUT_RDWR)


def write_certificates(folder):
    """ca.pem, and the server's own beside it. Clients in Rust refuse one that signs itself."""
    key, now = ec.generate_private_key(ec.SECP256R1()), dt.datetime.now(dt.UTC)

    def certificate(name, *extensions):
        issuer, subject = (x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, it)]) for it in ("test CA", name))
        day = dt.timedelta(days=1)
        builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        builder = builder.not_valid_before(now - day).not_valid_after(now + day)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    identifier = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    (folder / "ca.pem").write_bytes(certificate("test CA", x509.BasicConstraints(True, None), signs, identifier))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key())
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "server.pem").write_bytes(certificate("127.0.0.1", address, signer) + private)


def main(folder):
    logging.disable(logging.CRITICAL)
    write_certificates(folder)
    app = Unreliable()
    servers = [
        make_server("127.0.0.1", 0, app, threaded=True, request_handler=MotoRequestHandler, ssl_context=context)
        for context in (None, (str(folder / "server.pem"), None))
    ]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    print(*(server.port for server in servers), flush=True)
    sys.stdin.read()  # It ends with the tests, however they end.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
