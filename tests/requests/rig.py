"""One provider, the program that uses it, and its vendor."""

import base64
import json
import os
import subprocess
import threading
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesParser
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"name": "weather", "description": "Looks it up.", "parameters": SCHEMA}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(64))
PDF = b"%PDF-1.4\n" + bytes(range(64))

# Every command runs in a folder with these.
FILES = {
    "tools.json": json.dumps([TOOL]).encode(),
    "schema.json": json.dumps(SCHEMA).encode(),
    "map.png": PNG,
    "report.pdf": PDF,
    "speech.wav": b"RIFF\x24\0\0\0WAVEfmt " + bytes(64),
}

# What another vendor left behind: unsigned reasoning, an odd id, arguments that were cut short and an empty result.
FOREIGN_HISTORY = [
    {"role": "system", "content": "Be brief."},
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "Weather here?", "cache_control": {"type": "ephemeral", "ttl": "1h"}},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64," + base64.b64encode(PNG).decode()}},
        ],
    },
    {
        "role": "assistant",
        "content": "",
        "reasoning_content": "It looks like Oslo.",
        "tool_calls": [
            {"id": "call|" + "x" * 80, "type": "function", "function": {"name": "weather", "arguments": '{"city":"Os'}},
            {"id": "weather:1", "type": "function", "function": {"name": "weather", "arguments": ""}},
        ],
    },
    {"role": "tool", "tool_call_id": "call|" + "x" * 80, "content": "Rain"},
    {"role": "tool", "tool_call_id": "weather:1", "content": ""},
    {"role": "user", "content": "And tomorrow?"},
]


@dataclass
class Sent:
    """A request as the vendor got it."""

    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def json(self) -> Json:
        return json.loads(self.body)

    @property
    def form(self) -> Json:
        """The fields of a multipart body: bytes for a file, else text. A name that ends in `[]` gives a list."""
        head = f"content-type: {self.headers['content-type']}\r\n\r\n".encode()
        fields: Json = {}
        for part in BytesParser().parsebytes(head + self.body).get_payload():
            name = part.get_param("name", header="content-disposition")
            content = part.get_payload(decode=True)
            value = content if part.get_filename() else content.decode()
            if name.endswith("[]"):
                fields.setdefault(name[:-2], []).append(value)
            else:
                fields[name] = value
        return fields


class Exchange(BaseHTTPRequestHandler):
    server: "Rig"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.sent.append(Sent(self.command, self.path, self.headers, body))
        status, reply = (200, self.server.replies.pop(0)) if self.server.replies else (400, {"message": "Noted."})
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_: Any) -> None:
        pass


class Rig(ThreadingHTTPServer):
    """The vendor gives the JSON in `replies` in turn, and refuses any further request."""

    def __init__(self, folder: Path, provider_type: str, settings: Json) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent: list[Sent] = []
        self.replies: list[Json] = []
        provider = {"type": provider_type, "base_url": self.url, "api_key": "key", "default_model": "m"}
        self.config = folder / f"{self.server_port}.json"
        self.config.write_text(json.dumps({"providers": {"p": provider | {"max_retries": 0} | settings}}))
        for name, content in FILES.items():
            (folder / name).write_bytes(content)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def run(self, command: str) -> Sent:
        """Runs a command, such as `chat --no-stream Hi`, and gives the last request that it made."""
        before = len(self.sent)
        with self.start(*command.split()) as program:
            _, errors = program.communicate(timeout=300)
        assert len(self.sent) > before, errors
        return self.sent[-1]

    def converse(self, first_reply: Json | None = None, **fields: Any) -> Sent:
        """Gives the request that returns the results of tool calls.

        The calls are those of `first_reply`, the vendor's whole answer, or else those of `FOREIGN_HISTORY`.
        `fields` are further fields for the gateway's Chat Completions.
        """
        before = len(self.sent)
        with self.start("serve", "--listen", "127.0.0.1:0", "--threads", "1") as program:
            try:
                line = program.stderr.readline()
                assert line.startswith("listening on "), line
                gateway = HTTPConnection(line.split("//")[-1].strip(), timeout=300)

                def ask(messages: list[Json]) -> Json:
                    body = {"model": "p", "messages": messages, "tools": [{"type": "function", "function": TOOL}]}
                    headers = {"content-type": "application/json"}
                    gateway.request("POST", "/v1/chat/completions", json.dumps(body | fields), headers)
                    return json.load(gateway.getresponse())

                messages = FOREIGN_HISTORY
                if first_reply:
                    self.replies.append(first_reply)
                    messages = [{"role": "user", "content": "Weather?"}]
                    answer = ask(messages)["choices"][0]["message"]
                    results = [{"role": "tool", "tool_call_id": it["id"], "content": "Rain"} for it in answer["tool_calls"]]
                    messages = [*messages, answer, *results]
                    before = len(self.sent)
                outcome = ask(messages)
            finally:
                program.kill()
        assert len(self.sent) > before, outcome
        return self.sent[-1]

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return start(self.config, *arguments)


def start(config: Path, *arguments: str, stdout: int = subprocess.DEVNULL) -> subprocess.Popen[str]:
    """Starts the program that $TOLMACH names, in the folder of its configuration."""
    program = Path(os.environ["TOLMACH"]).resolve()
    return subprocess.Popen(
        [program, arguments[0], "--config", config, *arguments[1:]],
        cwd=config.parent,
        env={"TOLMACH_CACHE": str(program.parent / "adapter-cache")},
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )
