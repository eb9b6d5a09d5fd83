"""What docs/guides/clients.md says beside its recipes."""

import json
import os
import re
import subprocess
from pathlib import Path

import manual

HERE = Path(__file__).parent


def test_the_versions_are_those_that_are_installed():
    pinned = json.loads((HERE / "package.json").read_text())["dependencies"]
    pinned |= re.findall(r"([\w-]+)(?:\[\w+\])?==(.+)", (HERE / "requirements.txt").read_text())
    named = dict(re.findall(r"`([\w@/-]+)` (\d+\.\d+\.\d+)", manual.PAGE))
    assert len(named) == 10
    assert named.items() <= pinned.items()


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (HERE / "package-lock.json").read_text()


def test_the_configuration_is_valid(tmp_path):
    config = tmp_path / "tolmach.yaml"
    config.write_text(manual.files("The server")["tolmach.yaml"])
    program = Path(os.environ["TOLMACH"])
    environment = dict.fromkeys(["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "TOLMACH_KEY"], "a-key-of-some-length")
    environment["TOLMACH_CACHE"] = str(program.parent / "adapter-cache")
    subprocess.run([program, "check", "--config", config], env=environment, check=True)
