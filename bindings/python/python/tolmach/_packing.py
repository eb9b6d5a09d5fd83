"""Values as JSON, with their bytes beside it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping

from ._native import PLACEHOLDER

# The native part reads JSON with this, which unlike `json.loads` is all in C.
scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


def pack(value: object) -> tuple[str, list[bytes]]:
    attachments: list[bytes] = []

    def attach(item: object) -> object:
        if not isinstance(item, (bytes, bytearray, memoryview)):
            return _plain(item)
        attachments.append(bytes(item))
        return f"{PLACEHOLDER}{len(attachments) - 1:08}"

    return dumps(value, attach), attachments


def _plain(item: object) -> object:
    if isinstance(item, os.PathLike):
        return os.fspath(item)
    if isinstance(item, Mapping):
        return dict(item)
    raise TypeError(f"tolmach takes only what JSON can hold, and no {type(item).__name__}")


def dumps(value: object, default: Callable[[object], object] = _plain) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=default)
