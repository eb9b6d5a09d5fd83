"""Installs the Node package's tarball in an empty folder, and runs its tests there.

`make test-node` and `make test-chat` set the variables.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from program import ENVIRONMENT

pytestmark = pytest.mark.skipif("TARBALL" not in os.environ, reason="`make test-node` runs these")

CLIENTS = Path(__file__).parent
OWN_TESTS = CLIENTS.parents[1] / "bindings/node/tests"
EXAMPLE = CLIENTS.parents[1] / "examples/chat"
PASSED_ON = {name: os.environ[name] for name in ["ROGUE", "HF_HOME", "CHROMIUM", "SCREENSHOTS"] if name in os.environ}


class Application:
    def __init__(self, root, age):
        self.age = age
        self.folder = root / "application"
        path = f"{Path(os.environ[f'{age}_NODE']).parent}:{os.environ['PATH']}"
        self.environment = ENVIRONMENT | PASSED_ON | {"PATH": path, "HOME": str(root), "HF_HUB_OFFLINE": "1"}
        self.folder.mkdir()
        self.run("npm", "install", "--prefix", ".", "--offline", "--ignore-scripts", os.environ["TARBALL"])
        # Node looks for packages in the folders above, too.
        (root / "node_modules").symlink_to(Path(os.environ[f"{age}_SDKS"]) / "node_modules")

    def run(self, *command, **variables):
        subprocess.run(command, cwd=self.folder, env=self.environment | variables, check=True, timeout=900)

    def test(self, name, **variables):
        self.run("node", "--expose-gc", "--test-reporter=spec", name, **variables)


@pytest.fixture(scope="module", params=["OLDEST", "NEWEST"])
def application(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("node")
    application = Application(root, request.param)
    shutil.copytree(OWN_TESTS, application.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("package*.json"))
    yield application
    shutil.rmtree(root)


@pytest.mark.parametrize("name", sorted(path.name for path in OWN_TESTS.glob("*.test.mjs")))
def test_package(application, name):
    application.test(name)


@pytest.mark.parametrize("name", sorted(path.name for path in CLIENTS.glob("*.test.cjs")))
def test_sdks(application, config, name):
    if application.age == "OLDEST" and name != "openai_sdk.test.cjs":
        pytest.skip("these SDKs need Node 22")
    shutil.copy(CLIENTS / name, application.folder)
    (application.folder / "tolmach.json").write_text(json.dumps(config))
    application.test(name, CONFIG_FILE="tolmach.json")


@pytest.mark.parametrize("application", ["NEWEST"], indirect=True)
def test_example(application):
    shutil.copytree(EXAMPLE, application.folder / "chat", ignore=shutil.ignore_patterns("node_modules"))
    application.test("browser/chat.test.mjs")
