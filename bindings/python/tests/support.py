"""A vendor whose streams a test can watch, and the adapter that misbehaves."""

import hashlib
import json
import os
import re
import select
import socket
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Only a hang takes this long.
PATIENCE = 300
ROGUE = Path(os.environ["ROGUE"])
MANUAL = (Path(__file__).parents[3] / "docs/guides/python.md").read_text("utf-8")


@cache
def rogue_adapter():
    return {"path": str(ROGUE), "sha256": hashlib.sha256(ROGUE.read_bytes()).hexdigest()}


def manual_examples():
    return re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def user(text):
    return [{"role": "user", "content": text}]


def first_text(call):
    return next(event["text"] for event in call if event["type"] == "text")


class Handler(BaseHTTPRequestHandler):
    """Speaks OpenAI's chat wire. The prompt is `hold`, `flood`, `mute`, or else what to say."""

    def do_POST(self):
        if self.path.startswith("/chat?"):
            return self.greet_rogue()
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        prompt = body["messages"][-1]["content"]
        self.server.keys.append(self.headers["authorization"])
        self.server.asked.set()
        with suppress(ConnectionError):
            if prompt == "mute":
                self.wait_for_release()
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.say({"content": prompt})
            if prompt == "hold":
                self.wait_for_release()
                self.say({"content": "released"})
            while prompt == "flood":
                self.flood()
            self.say({}, "stop")
            self.wfile.write(b"data: [DONE]\n\n")
            return
        self.server.hung_up.set()

    def greet_rogue(self):
        """It asks for its key to go in the query, and gives the response's body as its answer."""
        self.server.keys.append(self.path.partition("=")[2])
        self.send_response(200)
        self.send_header("content-length", "5")
        self.end_headers()
        self.wfile.write(b"Hello")
        # Closing with some of the request unread would reset the connection.
        self.connection.shutdown(socket.SHUT_WR)
        self.rfile.read()

    def wait_for_release(self):
        while not self.server.release.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                raise ConnectionResetError

    def flood(self):
        if not select.select([], [self.connection], [], 1)[1]:
            self.server.stalled.set()
            select.select([], [self.connection], [], PATIENCE)
        self.say({"content": "x" * 4000})

    def say(self, delta, finish=None):
        chunk = {"id": "c", "model": "m", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_):
        """Keeps the tests' output clean."""


class Vendor(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.keys = []
        self.asked, self.release, self.stalled, self.hung_up = (threading.Event() for _ in range(4))
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()
