"""Runs the real `tolmach serve`, named by $TOLMACH, in front of the scripted vendor."""

import threading

import pytest
from program import Program
from scripted_vendor import KEY, Vendor

WIRES = {"chat": "openrouter", "claude": "anthropic", "gemini": "gemini", "voice": "elevenlabs", "ears": "deepgram"}


@pytest.fixture(scope="session")
def vendor():
    with Vendor() as vendor:
        threading.Thread(target=vendor.serve_forever, daemon=True).start()
        yield vendor
        vendor.shutdown()


@pytest.fixture(scope="session")
def gateway(vendor, tmp_path_factory):
    """The server's URL. Its one client key is `client-key`."""

    def provider(name, wire):
        url = f"http://127.0.0.1:{vendor.server_port}/{name}"
        return {"type": wire, "base_url": url, "api_key": KEY, "default_model": "m", "max_retries": 0, "account": name}

    providers = {name: provider(name, wire) for name, wire in WIRES.items()}
    providers["ranker"] = {"type": "echo"}
    providers["drawer"] = provider("drawer", "openai")
    providers["coder"] = provider("coder", "text-completion")
    # A provider rests after it fails, so each failure of each client has one of its own.
    failing = {"python": "anthropic", "node": "anthropic", "anthropic": "gemini", "google": "anthropic"}
    for client, wire in failing.items():
        for failure in ["400", "401", "403", "404", "429", "503", "long", "quota"]:
            providers[f"{client}-{failure}"] = provider(f"{client}-{failure}", wire)
    config = {"providers": providers, "server": {"keys": [{"name": "tests", "key": "client-key"}]}}
    with Program(tmp_path_factory.mktemp("gateway"), config, TOLMACH_LOG="off") as server:
        yield server.url
