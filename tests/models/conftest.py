"""Runs the real `tolmach serve`, named by $TOLMACH, with one provider of each type in front of the judge."""

import json
import threading

import pytest
from client import Client
from judge import Judge
from known import TYPES
from rig import start
from settings import CLOSED_SCHEMA, TOOLS


@pytest.fixture(scope="session")
def judge():
    with Judge() as judge:
        threading.Thread(target=judge.serve_forever, daemon=True).start()
        yield judge
        judge.shutdown()


@pytest.fixture(scope="session")
def client(judge, tmp_path_factory):
    url = f"http://127.0.0.1:{judge.server_port}"
    common = {"api_key": "key", "default_model": "m", "max_retries": 0}
    providers = {name: common | {"type": name, "base_url": f"{url}/{name}", "account": name} for name in TYPES}
    folder = tmp_path_factory.mktemp("models")
    files = {"tolmach.json": {"providers": providers}, "tools.json": TOOLS, "schema.json": CLOSED_SCHEMA}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))

    with start(folder / "tolmach.json", "serve", "--listen", "127.0.0.1:0", "--threads", "2") as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("listening on "), line + server.stderr.read()
            # A full pipe would stop the server.
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield Client(judge, folder / "tolmach.json", line.split("//")[-1].strip())
        finally:
            server.kill()
