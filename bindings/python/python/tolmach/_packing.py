"""Values as JSON, with their bytes beside it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping

from ._native import PLACEHOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def pack(value: object) -> tuple[str, list[bytes]]:
    attachments: list[bytes] = []

    def attach(item: object) -> object:
        if not isinstance(item, (bytes, bytearray, memoryview)):
            return _plain(item)
        attachments.append(bytes(item))
        return _placeholder(len(attachments) - 1)

    return dumps(value, attach), attachments


def unpack(text: str, attachments: list[bytes]) -> Any:
    if not attachments:
        return json.loads(text)
    by_placeholder = {_placeholder(number): content for number, content in enumerate(attachments)}

    def restore(item: dict[str, Any]) -> dict[str, Any]:
        if isinstance(placeholder := item.get("bytes"), str):
            item["bytes"] = by_placeholder.get(placeholder, placeholder)
        return item

    return json.loads(text, object_hook=restore)


def _plain(item: object) -> object:
    if isinstance(item, os.PathLike):
        return os.fspath(item)
    if isinstance(item, Mapping):
        return dict(item)
    raise TypeError(f"tolmach takes only what JSON can hold, and no {type(item).__name__}")


def dumps(value: object, default: Callable[[object], object] = _plain) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=default)


def _placeholder(number: int) -> str:
    return f"{PLACEHOLDER}{number:08}"
