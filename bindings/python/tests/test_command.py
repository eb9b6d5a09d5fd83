"""The `tolmach` command that the wheel installs."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest
import tolmach
from support import PATIENCE

PROGRAM = Path(sys.executable).with_name("tolmach")
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def program(*arguments, **variables):
    return subprocess.run([PROGRAM, *arguments], env=os.environ | variables, timeout=PATIENCE, check=False, **PIPES)


@pytest.fixture
def file(config, tmp_path):
    (tmp_path / "tolmach.json").write_text(json.dumps(config))
    return tmp_path / "tolmach.json"


def test_it_compiles_an_adapter_and_answers(tmp_path):
    done = program("chat", "-m", "echo", "Héllo there", TOLMACH_CACHE=str(tmp_path / "cache"))
    assert (done.returncode, done.stdout.strip()) == (0, "Héllo there")
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_exit_statuses(file):
    assert program("--version").stdout == f"tolmach {tolmach.__version__}\n"
    wrong = program("chta")
    assert wrong.returncode == 2 and "Usage: tolmach" in wrong.stderr
    failed = program("chat", "-c", file, "-m", "down", "Hi")
    assert failed.returncode == 1 and "unavailable" in failed.stderr and "Traceback" not in failed.stderr


def test_ctrl_c(file, vendor):
    with subprocess.Popen([PROGRAM, "chat", "-c", file, "-m", "vendor", "mute"], **PIPES) as process:
        assert vendor.asked.wait(PATIENCE)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
        assert process.wait(PATIENCE) == 130


def test_it_serves_until_it_is_told_to_stop(file):
    with subprocess.Popen([PROGRAM, "serve", "-c", file, "--listen", "127.0.0.1:0"], **PIPES) as process:
        try:
            url = process.stderr.readline().split()[-1]
            body = json.dumps({"model": "chat", "messages": [{"role": "user", "content": "Hi"}]}).encode()
            with urlopen(f"{url}/v1/chat/completions", body, PATIENCE) as response:
                assert json.load(response)["choices"][0]["message"]["content"] == "Hi"
        finally:
            process.terminate()
        assert '"status":200' in process.stdout.read()
        assert process.wait(PATIENCE) == 0
