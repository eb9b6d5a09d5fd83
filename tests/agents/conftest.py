"""Runs a client against the mock vendor, directly or through tolmach. `make test-agents` sets up what that needs."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from client import Client
from gateway import CLIENT_KEY, gateway
from isolated import is_isolated
from vendor.server import VENDOR_KEY, Vendor

MANUAL_PORT = 8080


def pytest_configure():
    if not is_isolated():
        raise pytest.UsageError("The clients run only where loopback is the whole network. Use `make test-agents`.")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(os.environ["AGENT_TOOLS"]) / "tiktoken")


@pytest.fixture
def client(tmp_path):
    return Client(tmp_path)


@pytest.fixture
def serve():
    return gateway


@pytest.fixture
def follow(client, serve, tmp_path):
    """Follows a recipe through tolmach to these wires, or with none, to the mock itself.

    It gives the vendor's exchanges and the client's output, once the client has ended well and nothing was refused.
    """

    def follow(recipe, script, wires, is_down=None):
        with ExitStack() as stack:
            vendor = stack.enter_context(Vendor(script, 0 if wires else MANUAL_PORT, is_down))
            if wires:
                stack.enter_context(serve(wires, vendor.server_port, tmp_path))
            ended = client.run(recipe, CLIENT_KEY if wires else VENDOR_KEY)
        show(vendor.exchanges, ended, tmp_path)
        for exchange in vendor.exchanges:
            if exchange.refusal:
                pytest.fail(f"The {exchange.wire} vendor refused a request: {exchange.refusal}", pytrace=False)
        if ended.returncode != 0:
            pytest.fail(f"The client ended with status {ended.returncode}.", pytrace=False)
        return vendor.exchanges, ended.stdout

    return follow


def show(exchanges, ended, folder):
    """pytest shows this if the test fails."""
    print(f"The vendor's requests, which are in {folder}:")
    for number, exchange in enumerate(exchanges):
        (folder / f"request-{number}.json").write_text(json.dumps(exchange.body, indent=1))
        print(f"  {number}. {exchange}")
    log = folder / "tolmach.log"
    outputs = {"The client's output": ended.stdout, "The client's errors": ended.stderr}
    if log.exists():
        outputs["tolmach's log"] = log.read_text()
    for title, text in outputs.items():
        if text.strip():
            print(f"\n{title}:\n{text.strip()[-1500:]}")
