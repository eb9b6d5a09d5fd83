"""A new user, who follows a page on a terminal, in an empty folder. Every vendor is a mock on loopback."""

import os
import pty
import re
import select
import signal
import subprocess
from pathlib import Path

import yaml
from pages import Block
from vendor.server import VENDOR_KEY

MAX_SILENT_SECONDS = 600
BASE_PATHS = {"openai": "/v1", "anthropic": "", "gemini": "/v1beta", "ollama": ""}
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\r")


class Reader:
    def __init__(self, home: Path, vendor_url: str, environment: dict[str, str]) -> None:
        self.vendor_url = vendor_url
        self.folder = home / "empty"
        self.folder.mkdir()
        self.environment = environment | {"HOME": str(home)}
        self.saved_environment = home / "environment"
        # What a user writes in place of a page's own words.
        self.replacements = {"=…": f"={VENDOR_KEY}", "https://api.openai.com": vendor_url}
        self.servers: list[tuple[subprocess.Popen, int]] = []
        # The usual providers, which a user has with no file.
        self.configure(home / ".config/tolmach/tolmach.yaml", "providers: { anthropic: {}, openai: {} }")

    def configure(self, path: Path, text: str) -> None:
        """Writes a configuration, with the mock as each provider's vendor."""
        config = yaml.safe_load(text)
        for name, provider in config["providers"].items():
            provider["base_url"] = self.vendor_url + BASE_PATHS[provider.get("type", name)]
            provider.setdefault("api_key", VENDOR_KEY)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(config, sort_keys=False))

    def follow(self, blocks: list[Block]) -> list[str]:
        """Gives the output of each block of commands."""
        outputs = []
        for block in blocks:
            if block.file:
                self.configure(self.folder / block.file, block.text)
            elif block.language == "console":
                outputs.append(self.compare(block.text))
            elif block.language == "sh":
                outputs.append(
                    self.serve(block.text) if block.text.startswith("tolmach serve") else self.run(block.text)
                )
        return outputs

    def compare(self, session: str) -> str:
        """Lines that start with `$` are commands. The others are in their output, where `…` stands for any text."""
        commands = "".join(re.findall(r"^\$ (.*\n)", session, re.MULTILINE))
        expected = re.sub(r"^\$ .*\n", "", session, flags=re.MULTILINE).strip()
        output = self.run(commands, status=1 if expected.startswith("error:") else 0)
        pattern = ".*".join(map(re.escape, expected.split("…")))
        assert re.search(f"^{pattern}$", output, re.DOTALL | re.MULTILINE), f"{session}\nbut it printed:\n{output}"
        return output

    def run(self, commands: str, status: int = 0) -> str:
        """Variables that the commands export are kept for later ones."""
        process, terminal = self.start(f"{commands}\nenv -0 > {self.saved_environment}")
        output = read(terminal)
        os.close(terminal)
        # pytest shows this if the test fails, or with `-rP`.
        print(f"$ {commands.strip()}\n{output}")
        assert process.wait() == status
        if status == 0:
            self.environment = dict(it.split("=", 1) for it in self.saved_environment.read_text().split("\0") if it)
        return output

    def serve(self, command: str) -> str:
        process, terminal = self.start(command)
        self.servers.append((process, terminal))
        output = read(terminal, until="listening on ")
        assert "listening on " in output, f"{command}\n{output}"
        return output

    def start(self, commands: str) -> tuple[subprocess.Popen, int]:
        for old, new in self.replacements.items():
            commands = commands.replace(old, new)
        terminal, other_end = pty.openpty()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], other_end)
        shell = ["bash", "-ec", commands]
        process = subprocess.Popen(shell, cwd=self.folder, env=self.environment, start_new_session=True, **streams)
        os.close(other_end)
        return process, terminal

    def close(self) -> None:
        """Presses Ctrl-C for each server."""
        while self.servers:
            process, terminal = self.servers.pop()
            os.killpg(process.pid, signal.SIGINT)
            read(terminal)
            os.close(terminal)
            process.wait()


def read(terminal: int, until: str | None = None) -> str:
    """Reads what is shown, and says yes to each question."""
    shown = b""
    answered = 0
    while not (until and until.encode() in shown):
        assert select.select([terminal], [], [], MAX_SILENT_SECONDS)[0], f"it hangs after: {shown.decode()}"
        try:
            shown += os.read(terminal, 65536)
        except OSError:
            # Linux reports so that every program has closed the terminal.
            break
        if shown.count(b"[y/N]") > answered:
            answered += 1
            os.write(terminal, b"y\n")
    return ESCAPES.sub("", shown.decode())
