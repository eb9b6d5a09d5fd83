"""Asks through the server or the library, and pairs the answer with the judge's verdicts."""

import itertools
import json
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from dialects import WRITERS, flags
from judge import Judge, Verdict
from rig import Json, start
from settings import Settings


@dataclass
class Outcome:
    asked: Settings
    verdicts: list[Verdict]
    error: str | None
    text: str
    calls: set[str]
    warnings: list[str]


def objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def read(asked: Settings, verdicts: list[Verdict], documents: list[Json], warnings: list[str]) -> Outcome:
    """The dialects nest an answer differently, but use the same few keys for its parts."""
    parts = list(objects(documents))
    texts = (part.get(key) for part in parts for key in ("text", "content", "delta"))
    return Outcome(
        asked,
        verdicts,
        error=next((part["error"]["message"] for part in parts if part.get("error")), None),
        text="".join(text for text in texts if isinstance(text, str)),
        calls={part["name"] for part in parts if part.get("name") and part.keys() & {"arguments", "input", "args"}},
        warnings=warnings + [warning["message"] for part in parts for warning in part.get("warnings", [])],
    )


class Client:
    def __init__(self, judge: Judge, config: Path, address: str) -> None:
        self.judge = judge
        self.config = config
        self.address = address
        self.numbers = itertools.count()
        self.local = threading.local()

    def ask(self, dialect: str, model: str, asked: Settings, stream: bool = False) -> Outcome:
        """`dialect` may also be `library`. `model` is `TYPE/MODEL`."""
        case = f"case-{next(self.numbers)}"
        if dialect == "library":
            documents = [self.run(["--model", model, *flags(asked), *([] if stream else ["--no-stream"]), case])]
            return read(asked, self.judge.verdicts.pop(case, []), documents, [])
        documents, warnings = self.post(*WRITERS[dialect](model, case, asked, stream))
        return read(asked, self.judge.verdicts.pop(case, []), documents, warnings)

    def post(self, path: str, body: Json) -> tuple[list[Json], list[str]]:
        if not hasattr(self.local, "connection"):
            self.local.connection = HTTPConnection(self.address, timeout=300)
        self.local.connection.request("POST", path, json.dumps(body).encode(), {"content-type": "application/json"})
        response = self.local.connection.getresponse()
        text = response.read().decode()
        if response.headers["content-type"].startswith("text/event-stream"):
            documents = [json.loads(line[5:]) for line in text.splitlines() if line.startswith("data: {")]
        else:
            documents = [json.loads(text)]
        return documents, response.headers.get_all("x-tolmach-warning", [])

    def run(self, arguments: list[str]) -> Json:
        with start(self.config, "chat", "--json", *arguments, stdout=subprocess.PIPE) as program:
            output, errors = program.communicate(timeout=300)
        return json.loads(output) if output else {"error": {"message": errors}}
