"""Reads the recipes of docs/guides/clients.md. A block whose paragraph ends in "`NAME`:" is a file, and `sh` is a command."""

import re
from dataclasses import dataclass
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/guides/clients.md").read_text()
SECTIONS = dict(re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE))


@dataclass
class Recipe:
    files: dict[str, str]
    command: str


def files(section: str) -> dict[str, str]:
    return dict(re.findall(r"`([^`\n]+)`:\n\n```\w+\n(.*?)```", SECTIONS[section], re.DOTALL))


def recipe(section: str, position: int = 0) -> Recipe:
    commands = re.findall(r"```sh\n(.*?)```", SECTIONS[section], re.DOTALL)
    return Recipe(files(section), commands[position])
