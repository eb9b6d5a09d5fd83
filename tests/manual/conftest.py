"""`make test-manual` sets up what these tests need, and names the folder of the build in $BUILD."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from isolated import is_isolated
from reader import Reader
from vendor.scripts import Forecast
from vendor.server import VENDOR_KEY, Vendor

KEY_VARIABLES = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "ACME_KEY", "TOLMACH_KEY"]
LOCAL_MODEL = "models--HuggingFaceTB--SmolLM2-135M-Instruct"
COMMIT = "0" * 40


def pytest_configure():
    if not is_isolated():
        raise pytest.UsageError("The manual runs only where loopback is the whole network. Use `make test-manual`.")


@pytest.fixture
def build():
    return Path(os.environ["BUILD"])


@pytest.fixture
def vendor():
    with Vendor(Forecast(), 0, None) as vendor:
        yield vendor


@pytest.fixture
def reader(tmp_path, vendor, build):
    environment = {
        "PATH": f"{build}:{build / 'examples'}:{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "TOLMACH_CACHE": str(build / "adapter-cache"),
        "HF_HUB_OFFLINE": "1",
    }
    reader = Reader(tmp_path, f"http://127.0.0.1:{vendor.server_port}", environment)
    yield reader
    reader.close()


@pytest.fixture
def keys(reader):
    """For pages that take the keys as set."""
    reader.environment |= dict.fromkeys(KEY_VARIABLES, VENDOR_KEY)


@pytest.fixture
def rust(reader, build):
    """Cargo has only the crates that the workspace has fetched, and keeps what it compiles for the next test."""
    reader.environment |= {name: os.environ[name] for name in ["CARGO_HOME", "RUSTUP_HOME"]}
    reader.environment |= {"CARGO_NET_OFFLINE": "true", "CARGO_BUILD_BUILD_DIR": str(build.parent / "manual/build")}


@pytest.fixture
def local_model(tmp_path, build):
    """A tiny model stands in Hugging Face's cache for the one that `local` downloads."""
    repository = tmp_path / ".cache/huggingface/hub" / LOCAL_MODEL
    shutil.copytree(build.parent / "manual/models/saying", repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)


@pytest.fixture
def registry(tmp_path, reader):
    address = "127.0.0.1:5000"
    config = tmp_path / "registry.yaml"
    config.write_text(
        f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {tmp_path}}}}}\nhttp: {{addr: '{address}'}}"
    )
    log = tmp_path / "registry.log"
    command = [os.environ["DOCKER_REGISTRY"], "serve", config]
    with subprocess.Popen(command, env={}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        assert any("listening on" in line for line in server.stderr), "the registry did not start"
        with log.open("w") as out, subprocess.Popen(["cat"], stdin=server.stderr, stdout=out):
            reader.replacements["registry.example"] = address
            yield
            server.kill()
