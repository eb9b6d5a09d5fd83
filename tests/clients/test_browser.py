"""OpenAI's npm package in a real browser, which $CHROMIUM names."""

import json
import os
import queue
import subprocess
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from program import Json, Program

pytestmark = pytest.mark.skipif("CHROMIUM" not in os.environ, reason="`make test-serving` runs it")

FLAGS = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
PAGE = b"""<script type="module">
import OpenAI from "/openai/index.mjs";

const client = new OpenAI({ baseURL: location.hash.slice(1), apiKey: "k", maxRetries: 0, dangerouslyAllowBrowser: true });
const messages = [{ role: "user", content: "one two" }];
const seen = {};
try {
  const { response } = await client.chat.completions.create({ model: "echo/m", messages }).withResponse();
  seen.cost = response.headers.get("x-tolmach-cost-usd");
  seen.text = await client.chat.completions.stream({ model: "echo/m", messages }).finalContent();
  await client.chat.completions.create({ model: "absent", messages });
} catch (error) {
  seen.error = error.code ?? error.constructor.name;
}
await fetch("/", { method: "POST", body: JSON.stringify(seen) });
</script>"""


class Handler(SimpleHTTPRequestHandler):
    server: "Site"

    def do_GET(self) -> None:
        if self.path != "/":
            self.directory = os.environ["NODE_PATH"]
            return super().do_GET()
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)

    def do_POST(self) -> None:
        self.server.reports.put(json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def log_message(self, format: str, *arguments: object) -> None:
        """Keeps the tests' output clean."""


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.reports: queue.Queue[Json] = queue.Queue()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def visit(self, origin: str, server: Program, profile: Path) -> Json:
        """What the page saw."""
        command = [os.environ["CHROMIUM"], *FLAGS.split(), f"--user-data-dir={profile}", f"{origin}/#{server.url}/v1"]
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        with subprocess.Popen(command + as_root, stderr=subprocess.DEVNULL) as browser:
            try:
                return self.reports.get(timeout=300)
            finally:
                browser.terminate()


@pytest.fixture
def site() -> Iterator[Site]:
    with Site() as site:
        yield site
        site.shutdown()


def test_only_a_listed_page_reads_answers_headers_and_errors(site: Site, tmp_path: Path) -> None:
    listed, unlisted = (f"http://{host}:{site.server_port}" for host in ["localhost", "127.0.0.1"])
    echo = {"models": {"m": {"prices": {"input": 1, "output": 2}}}}
    with Program(tmp_path, {"providers": {"echo": echo}, "server": {"cors_origins": [listed]}}) as server:
        seen = site.visit(listed, server, tmp_path / "first")
        assert seen == {"cost": "0.000006", "text": "one two", "error": "model_not_found"}
        assert site.visit(unlisted, server, tmp_path / "second") == {"error": "APIConnectionError"}
