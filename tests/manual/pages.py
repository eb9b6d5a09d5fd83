"""Reads the blocks of code in a page of the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^```(\w*).*\n((?:.*\n)*?)```$", re.MULTILINE)


@dataclass
class Block:
    language: str
    text: str
    # A block is a file if the paragraph before it ends in "`NAME`:".
    file: str | None


def blocks(page: str) -> list[Block]:
    text = (ROOT / page).read_text()
    found = []
    for match in FENCED.finditer(text):
        named = re.search(r"`([\w.]+\.\w+)`:\n\n\Z", text[: match.start()])
        found.append(Block(match[1], match[2], named and named[1]))
    return found


def first(page: str, language: str) -> str:
    return next(block.text for block in blocks(page) if block.language == language)
