"""What differs between systems, through the real program that $TOLMACH names. A Windows one runs under Wine on Linux."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

PROGRAM = Path(os.environ["TOLMACH"]).resolve()
IS_WINDOWS = PROGRAM.suffix == ".exe"
IS_WINE = IS_WINDOWS and sys.platform != "win32"
COMMAND = ["wine", PROGRAM] if IS_WINE else [PROGRAM]
KEPT = ["PATH", "SYSTEMROOT", "USERPROFILE", "WINEPREFIX"]
WEIGHTS = b"GGUF" + bytes(range(256)) * 1000
DIGEST = hashlib.sha256(WEIGHTS).hexdigest()


class Services(BaseHTTPRequestHandler):
    """A vendor, an MCP server, and a model hub that ignores ranges."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path != "/mcp":
            events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in answer(body))
            self.send(200, (events + "data: [DONE]\n\n").encode(), {"content-type": "text/event-stream"})
        elif "id" in body:
            self.send(200, json.dumps(mcp_reply(body)).encode(), {"content-type": "application/json"})
        else:
            self.send(202, b"", {})

    def do_GET(self):
        if self.path.endswith(".gguf"):
            self.send(200, WEIGHTS, {"etag": DIGEST, "x-repo-commit": "c0ffee"})
        else:
            self.send(405, b"", {})

    do_HEAD = do_GET

    def send(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"content-length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)


def answer(request):
    last = request["messages"][-1]
    if "tools" in request and last["role"] != "tool":
        call = {"index": 0, "id": "1", "function": {"name": "far__weather", "arguments": "{}"}}
        return [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]
    return [{"delta": {"content": "Héard: "}}, {"delta": {"content": last["content"]}, "finish_reason": "stop"}]


def mcp_reply(call):
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}},
        "tools/list": {"tools": [{"name": "weather", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "12 degrees"}]},
    }
    result = results.get(call["method"])
    outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    return {"jsonrpc": "2.0", "id": call["id"]} | outcome


@pytest.fixture(scope="session")
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def home():
    """On Windows it lies in the user's own folder, where alone the cache is trusted."""
    parent = None
    if IS_WINE:
        subprocess.run(["wine", "wineboot"], env=os.environ | {"WINEDEBUG": "-all"}, check=True)
        parent = next(it for it in Path(os.environ["WINEPREFIX"], "drive_c/users").iterdir() if it.name != "Public")
    folder = Path(tempfile.mkdtemp(dir=parent))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def start(home, url):
    """Starts the program with a configuration that has these sections too."""

    def start(*arguments, variables=None, **sections):
        provider = {"type": "openrouter", "base_url": url, "api_key": "sk-0123456789abcdef", "default_model": "m"}
        (home / "tolmach.json").write_text(json.dumps({"providers": {"vendor": provider}} | sections))
        environment = {name: os.environ[name] for name in KEPT if name in os.environ}
        environment |= {"HOME": str(home), "HF_ENDPOINT": url, "HF_HOME": "hub", "WINEDEBUG": "-all"}
        environment |= {"LANG": "C.UTF-8", "TOLMACH_CACHE": "cache", "TOLMACH_CONFIG": "tolmach.json"} | (variables or {})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*COMMAND, *arguments], cwd=home, env=environment, encoding="utf-8", **pipes)

    return start


def output(process):
    out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return out.strip()


def test_a_chat_is_answered_and_its_adapter_is_compiled_once(start, home):
    def entries():
        return {entry: entry.stat().st_mtime_ns for entry in (home / "cache").rglob("*.compiled")}

    assert output(start("chat", "Grüß")) == "Héard: Grüß"
    compiled = entries()
    assert output(start("chat", "again")) == "Héard: again"
    assert compiled and entries() == compiled


def test_the_server_answers_and_keeps_its_accounts(start):
    with start("serve", "--listen", "127.0.0.1:0", server={"store": "store"}) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("listening on ")).split()[-1]
            body = json.dumps({"model": "vendor", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]})
            request = urllib.request.Request(f"{address}/v1/messages", body.encode(), {"content-type": "application/json"})
            assert json.load(urllib.request.urlopen(request))["content"][0]["text"] == "Héard: Hi"
            assert "vendor" in urllib.request.urlopen(f"{address}/v1/usage").read().decode()
        finally:
            server.kill()


def test_the_agent_locks_its_state_and_runs_a_tool(start, url):
    agent = {"mcp_servers": {"far": {"url": f"{url}/mcp"}}, "allow": ["*"]}
    assert output(start("agent", "--state", "run.json", "Weather?", agent=agent)) == "Héard: 12 degrees"


@pytest.mark.skipif(not IS_WINDOWS, reason="only Windows has scripts that are named without their extension")
def test_a_script_such_as_npx_is_found_and_gets_the_systems_variables(start, home):
    (home / "notes.cmd").write_text("@echo ran in [%SYSTEMROOT%] with [%SECRET%] 1>&2\r\n")
    agent = {"mcp_servers": {"notes": {"command": "notes", "env": {"Path": "."}}}}
    _, err = start("agent", "Go", variables={"SECRET": "hidden"}, agent=agent).communicate(timeout=600)
    assert "ran in [c:\\windows]" in err.lower() and "hidden" not in err


def test_a_download_starts_again_where_the_hub_does_not_resume(start, home):
    blobs = home / "hub/hub/models--acme--tiny/blobs"
    blobs.mkdir(parents=True)
    (blobs / f"{DIGEST}.incomplete").write_bytes(b"stale" * 100)
    _, err = start("download", "local/acme/tiny/tiny.gguf").communicate(timeout=600)
    assert "GGUF version" in err, "the file is read once it is whole, and is no real model"
    assert (blobs.parent / "snapshots/c0ffee/tiny.gguf").read_bytes() == WEIGHTS


@pytest.mark.skipif(not IS_WINDOWS and sys.platform == "linux", reason="Linux keeps that limit itself")
def test_the_compile_helper_ends_when_it_has_too_much_memory(start):
    limits = {"TOLMACH_COMPILE_MEMORY_MIB": "1", "TOLMACH_COMPILE_CPU_SECONDS": "600"}
    with start("compile-adapter", variables=limits) as helper:
        assert helper.wait(timeout=600) == 101
