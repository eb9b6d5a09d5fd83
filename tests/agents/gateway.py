"""Runs the real `tolmach serve`, named by $TOLMACH, with the manual's configuration and the mock as its providers."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import manual
import yaml
from vendor.server import VENDOR_KEY

CLIENT_KEY = "client-key-7Rw2mQ9xLp4Tz8Vb"
EXAMPLE_WORKER = Path(__file__).parents[2] / "edge/examples/worker"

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


@contextmanager
def worker(wires: list[str], port: int, folder: Path) -> Iterator[None]:
    """The same configuration as the example Worker, on the workerd that $WORKERD names."""
    config = configuration(wires, port)
    environment = {"TOLMACH_CLIENT_KEY": CLIENT_KEY}
    for name in config["providers"]:
        environment[f"TOLMACH_{name.upper().replace('-', '_')}_API_KEY"] = VENDOR_KEY
    del config["server"]
    home = shutil.copytree(EXAMPLE_WORKER, folder / "worker")
    (home / "tolmach.json").write_text(json.dumps(config))
    program = Path(os.environ["TOLMACH"]).resolve()
    build = [program, "edge", "build", "--config", "tolmach.json", "--js", "-o", "tolmach"]
    subprocess.run(build, cwd=home, env={"TOLMACH_CACHE": str(program.parent / "adapter-cache")}, check=True)
    configure = [shutil.which("node"), "configure.mjs", "gateway.js"]
    (home / "workerd.capnp").write_bytes(subprocess.check_output(configure, cwd=home, env=environment))
    command = [os.environ["WORKERD"], "serve", "workerd.capnp", "--control-fd=1"]
    with (
        (folder / "tolmach.log").open("w") as log,
        subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            assert b"listen" in server.stdout.readline(), "workerd did not start"
            yield
        finally:
            server.kill()
