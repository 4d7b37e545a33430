"""A model that follows a script, served on loopback, so that a real agent can run at no cost."""

from __future__ import annotations

import json
import socketserver
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any, Self

from hookseal.adapters.headless.streams import Record
from hookseal.adapters.headless.wire import FORMATS, Fail, Request, Say, Step

MAX_BODY = 64 << 20


class ScriptedModel:
    """Gives one step to each request of the turn, then says "done". Use it in a `with`.

    A step may be a function of the request. `requests` holds the turn's requests and
    `side_requests` the others, which get plain text and use up no step. Past `limit` requests
    the answer is an error, which ends an agent that would ask for ever.
    """

    def __init__(
        self,
        steps: Iterable[Step | Callable[[Request], Step]],
        is_side_request: Callable[[Request], bool] = lambda request: not request.offers_tools,
        limit: int = 50,
    ) -> None:
        self.requests: list[Request] = []
        self.side_requests: list[Request] = []
        self._steps = deque(steps)
        self._is_side_request = is_side_request
        self._limit = limit
        self._failure: Fail | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: Request) -> tuple[Step, int]:
        """Return the step for this request, and a number that no other answer has."""
        with self._lock:
            number = len(self.requests) + len(self.side_requests) + 1
            if number > self._limit:
                return Fail(f"the scripted model answers {self._limit} requests at most"), number
            if self._is_side_request(request):
                self.side_requests.append(request)
                return Say("Scripted session"), number
            self.requests.append(request)
            step = self._failure or (self._steps.popleft() if self._steps else Say("done"))
            step = step(request) if callable(step) else step
            self._failure = step if isinstance(step, Fail) else None
            return step, number


# Not HTTPServer, which looks its own address up in DNS and can wait long for that offline.
class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    model: ScriptedModel


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def handle(self) -> None:
        with suppress(OSError):  # the agent hung up, as it does when it exits during a side request
            super().handle()

    def do_GET(self) -> None:
        self._refuse(Fail("not found", 404))

    do_HEAD = do_GET

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        try:
            body = Record.parse(self._read_body().decode("utf-8", "replace"))
        except ValueError:
            return self._refuse(Fail("the body's length is wrong or too large", 413))
        render = next((FORMATS[end] for end in FORMATS if path.endswith(end)), None)
        if render is None:
            return self.do_GET()
        if not isinstance(body.value, dict):
            return self._refuse(Fail("the body is not a JSON object"))
        request = Request(path, body, json.dumps(body.value, ensure_ascii=False))
        step, number = self.server.model.answer(request)
        if isinstance(step, Fail):
            return self._refuse(step)
        reply = render(step, number, body["model"].text)
        if body["stream"] or path.endswith(":streamGenerateContent"):
            return self._send(200, "text/event-stream", reply.events())
        return self._send(200, "application/json", json.dumps(reply.whole))

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)), MAX_BODY)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, MAX_BODY - len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise ValueError(size)
        return self.rfile.read(size)

    def _refuse(self, step: Fail) -> None:
        error = {"type": "invalid_request_error", "code": step.status, "message": step.message}
        self._send(step.status, "application/json", json.dumps({"type": "error", "error": error}))

    def _send(self, status: int, content_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(text.encode("ascii"))

    def log_message(self, format: str, *args: Any) -> None:
        pass
