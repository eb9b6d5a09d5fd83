"""Tests of the installed wheel. `make test-python` runs them."""

import json
import os
import subprocess
import sys
import textwrap

import pytest
import tolmach
from support import PATIENCE, Vendor, rogue_adapter


@pytest.fixture
def vendor():
    with Vendor() as vendor:
        yield vendor


@pytest.fixture
def config(vendor):
    providers = {
        "echo": {},
        "silent": {"type": "echo", "options": {"wait_ms": 600_000}},
        "down": {"type": "echo", "max_retries": 0, "options": {"error": {"code": "unavailable"}}},
        "vendor": {"type": "openai", "base_url": vendor.url, "api_key": "sk-0123456789", "default_model": "m"},
        "rogue": {"max_retries": 0, "default_model": "m", "limits": {"fuel": 10**15}},
    }
    routes = {"chat": {"strategy": "fallback", "providers": ["down", "echo"]}}
    return {"providers": providers, "adapters": {"rogue": rogue_adapter()}, "routes": routes}


@pytest.fixture
def host(config):
    return tolmach.Host(config)


@pytest.fixture
def start(config, tmp_path):
    """Starts a script in an interpreter of its own. It has `tolmach`, `os`, `sys` and `config`."""
    processes = []

    def start(script, *flags, **variables):
        prelude = f"import json, os, sys, tolmach\nconfig = json.loads({json.dumps(config)!r})\n"
        file = tmp_path / "script.py"
        file.write_text(prelude + textwrap.dedent(script))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-u", *flags, file]
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def run(start):
    """Runs such a script to a good end, and gives the words that it printed."""

    def run(script, *flags, **variables):
        process = start(script, *flags, **variables)
        output, complaints = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, complaints
        return output.split()

    return run
