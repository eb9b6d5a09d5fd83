"""The two that are compared: the real program, and llama.cpp's server."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from threading import Thread
from urllib.request import ProxyHandler, Request, build_opener

TOLMACH = os.environ["TOLMACH"]
EXTRA = {"return_tokens": True, "repeat_penalty": 1}


def download():
    """The default model as the host converts it."""
    return subprocess.run([TOLMACH, "download", "local"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def ask(model, prompt, *flags, tokens=1):
    """The ids of the prompt, and the ids and text of the likeliest answer."""
    options = ["--events", "-t", "0", "--max-tokens", str(tokens), "--extra", f"local={json.dumps(EXTRA)}"]
    done = subprocess.run(
        [TOLMACH, "chat", "-m", f"local/{model}", *options, *flags, "--", prompt],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    events = [json.loads(line) for line in done.stdout.splitlines()]
    (ids,) = (event["data"] for event in events if event["type"] == "custom")
    return ids["prompt"], ids["answer"], "".join(event["text"] for event in events if event["type"] == "text")


@contextmanager
def llama_cpp(model):
    """Gives a function that posts to a server on loopback."""
    flags = ["--host", "127.0.0.1", "--port", "0", "-t", "1", "-c", "1024", "-np", "1", "--no-warmup", "--jinja"]
    with subprocess.Popen(["llama-server", "-m", model, *flags], stderr=subprocess.PIPE) as server:
        try:
            ready = (re.search(rb"listening on (http://\S+)", line) for line in server.stderr)
            url = next(found[1] for found in ready if found).decode()
            Thread(target=server.stderr.read, daemon=True).start()

            def post(path, **body):
                with build_opener(ProxyHandler({})).open(Request(url + path, json.dumps(body).encode())) as reply:
                    return json.load(reply)

            yield post
        finally:
            server.kill()
