"""The real `tolmach serve`, named by $TOLMACH, for tests that need its log, its signals or its environment."""

import json
import os
import signal
import subprocess
from pathlib import Path
from typing import Any, Self

PROGRAM = Path(os.environ["TOLMACH"]).resolve()
ENVIRONMENT = {"TOLMACH_CACHE": str(PROGRAM.parent / "adapter-cache")}

Json = dict[str, Any]


class Program:
    """A server with its files in `folder`. Leaving the `with` block kills it."""

    def __init__(self, folder: Path, config: Json, **variables: str) -> None:
        file = folder / "tolmach.json"
        file.write_text(json.dumps(config))
        command = [PROGRAM, "serve", "--config", file, "--listen", "127.0.0.1:0", "--threads", "2"]
        environment = ENVIRONMENT | {"HOME": str(folder)} | variables
        self.process = subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        line = self.process.stderr.readline()
        assert line.startswith("listening on "), line + self.process.stderr.read()
        self.url = line.split()[-1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.kill()

    def logged(self, text: str) -> Json:
        """The next line of the log that has this text."""
        return json.loads(next(line for line in self.process.stdout if text in line))

    def stop(self) -> str:
        """Stops it as an operator would, and gives the rest of its log."""
        self.process.send_signal(signal.SIGTERM)
        log = self.process.stdout.read()
        assert self.process.wait() == 0
        return log
