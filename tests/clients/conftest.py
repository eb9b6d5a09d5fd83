"""Runs the real `tolmach serve`, named by $TOLMACH, in front of the scripted vendor.

With $EMBEDDED set, the Python SDKs go through the transport of the installed package instead.
"""

import os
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
def config(vendor):
    """Its one client key is `client-key`."""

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
    return {"providers": providers, "server": {"keys": [{"name": "tests", "key": "client-key"}]}}


@pytest.fixture(scope="session")
def gateway(config, tmp_path_factory):
    """The server's URL."""
    with Program(tmp_path_factory.mktemp("gateway"), config, TOLMACH_LOG="off") as server:
        yield server.url


@pytest.fixture(scope="session")
def host(config, request):
    """What gives each SDK its arguments."""
    if "EMBEDDED" not in os.environ:
        return Remote(request.getfixturevalue("gateway"))
    import tolmach

    return tolmach.Host(config)


class Remote:
    """A server, with the methods of `tolmach.Host`."""

    def __init__(self, url):
        self.url = url

    def transport(self):
        """The client's own."""

    def openai(self, key):
        return {"base_url": f"{self.url}/v1", "api_key": key}

    def anthropic(self, key):
        return {"base_url": self.url, "api_key": key}

    def google(self, key):
        return {"api_key": key, "vertexai": False, "http_options": {"base_url": self.url, "timeout": 120_000}}
