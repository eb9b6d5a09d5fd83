"""Runs the real `tolmach serve`, named by $TOLMACH, with the manual's configuration and the mock as its providers."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import manual
import yaml
from vendor.server import VENDOR_KEY

CLIENT_KEY = "client-key-7Rw2mQ9xLp4Tz8Vb"

PROVIDERS = {
    "chat": {"type": "openai", "default_model": "gpt-5.5", "base_url": "/v1"},
    "responses": {"type": "openai-responses", "default_model": "gpt-5.5", "base_url": "/v1"},
    "messages": {"type": "anthropic", "default_model": "claude-opus-5-6", "base_url": ""},
    "gemini": {"type": "gemini", "default_model": "gemini-3.8-flash", "base_url": "/v1beta"},
    "converse": {"type": "bedrock", "default_model": "global.anthropic.claude-opus-5-6", "base_url": ""},
}


def configuration(wires: list[str], port: int) -> dict:
    config = yaml.safe_load(manual.files("The server")["tolmach.yaml"])
    config["providers"] = {}
    names = [f"{wire}-vendor" for wire in wires]
    for name, wire in zip(names, wires, strict=True):
        url = f"http://127.0.0.1:{port}{PROVIDERS[wire]['base_url']}"
        settings = {"base_url": url, "api_key": VENDOR_KEY, "account": name, "max_retries": 0}
        config["providers"][name] = PROVIDERS[wire] | settings
    for route in config["routes"].values():
        route["providers"] = names
    return config


@contextmanager
def gateway(wires: list[str], port: int, folder: Path) -> Iterator[None]:
    """Every route tries the wires in their order. The log goes to `tolmach.log`."""
    config = folder / "tolmach.json"
    config.write_text(json.dumps(configuration(wires, port)))
    program = Path(os.environ["TOLMACH"]).resolve()
    command = [program, "serve", "--config", config, "--threads", "1"]
    environment = {"TOLMACH_CACHE": str(program.parent / "adapter-cache"), "TOLMACH_KEY": CLIENT_KEY}
    with (
        (folder / "tolmach.log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            said = ""
            while "listening on " not in said:
                line = server.stderr.readline()
                assert line, f"tolmach did not start: {said}"
                said += line
            yield
        finally:
            server.kill()
