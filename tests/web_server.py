"""A web server on loopback whose replies a test sets."""

import threading
from dataclasses import dataclass, field
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: object = ""  # Text, bytes, or a function that writes the whole reply itself.
    status: int = 200
    headers: dict = field(default_factory=dict)
    etag: str | None = None  # By default it follows the reply. An empty one is not sent.


class Web:
    """`routes` maps a path to a reply, its body, or a function of the query that gives either."""

    def __init__(self, tls=None):
        self.routes, self.requests, self.statuses = {}, [], []
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                web.answer(self)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, handler):
        target = urlsplit(handler.path)
        reply = self.routes.get(target.path, Reply("Not found", 404))
        reply = reply(dict(parse_qsl(target.query))) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self.requests.append(handler.path)
        if callable(reply.body):
            return reply.body(handler.wfile)
        body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
        digest = md5(body + str(reply.headers).encode()).hexdigest()
        etag = f'"{digest}"' if reply.etag is None else reply.etag
        status = 304 if handler.headers["If-None-Match"] == etag else reply.status
        self.statuses.append(status)
        handler.send_response(status)
        for name, value in {"ETag": etag, "Content-Length": len(body), **reply.headers}.items():
            if value != "":
                handler.send_header(name, value)
        handler.end_headers()
        return handler.wfile.write(b"" if status == 304 else body)
