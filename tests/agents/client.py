"""Follows a recipe, in a scratch home and with a clean environment."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from manual import Recipe

MAX_SECONDS = 120

# They keep clients from looking for updates and sending reports, and change no conversation.
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
}


class Client:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.project = self.home / "project"
        self.project.mkdir(parents=True)
        (folder / "tmp").mkdir()

    def run(self, recipe: Recipe, key: str) -> subprocess.CompletedProcess[str]:
        tools = Path(os.environ["AGENT_TOOLS"])
        for name, text in recipe.files.items():
            file = self.project / name.replace("~", str(self.home))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        if recipe.command.startswith("node "):
            (self.project / "node_modules").symlink_to(tools / "npm/node_modules")

        environment = QUIET | {
            "HOME": str(self.home),
            "TMPDIR": str(self.folder / "tmp"),
            "PATH": search_path(tools),
            "LANG": "C.UTF-8",
            "TIKTOKEN_CACHE_DIR": str(tools / "tiktoken"),
            "TOLMACH_KEY": key,
        }
        stdout = self.folder / "stdout"
        stderr = self.folder / "stderr"
        with stdout.open("w") as out, stderr.open("w") as err:
            process = subprocess.Popen(
                ["sh", "-ec", recipe.command],
                cwd=self.project,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(MAX_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        return subprocess.CompletedProcess(recipe.command, process.wait(), stdout.read_text(), stderr.read_text())


def search_path(tools: Path) -> str:
    """No install script is run, so the programs of Claude Code and opencode stay in their platform's packages."""
    modules = tools / "npm/node_modules"
    native = [*modules.glob("@anthropic-ai/claude-code-linux-*"), *modules.glob("opencode-linux-*/bin")]
    return os.pathsep.join(map(str, [*sorted(native), modules / ".bin", tools / "python/bin", os.environ["PATH"]]))
