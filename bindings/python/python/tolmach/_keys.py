"""Asks the application for a user's key. The host calls this on a thread that it can spare."""

from __future__ import annotations

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from ._native import KeyReply

Key: TypeAlias = str | Callable[[], str] | Callable[[], Awaitable[str]] | None


def source(key: Key, loop: asyncio.AbstractEventLoop | None) -> str | Callable[[KeyReply], None] | None:
    """An async function runs on `loop`, or else on a new one each time."""
    if key is None or isinstance(key, str):
        return key
    if not callable(key):
        raise TypeError(f"a key is a string or a function, not {type(key).__name__}")

    def ask(reply: KeyReply) -> None:
        try:
            answer = key()
            if not inspect.isawaitable(answer):
                _give(reply, answer)
            elif loop is None or loop.is_closed():
                asyncio.run(_give_later(reply, answer))
            else:
                asyncio.run_coroutine_threadsafe(_give_later(reply, answer), loop)
        except Exception as error:  # noqa: BLE001
            _fail(reply, error)

    return ask


async def _give_later(reply: KeyReply, answer: Awaitable[object]) -> None:
    try:
        _give(reply, await answer)
    except Exception as error:  # noqa: BLE001
        _fail(reply, error)


def _give(reply: KeyReply, key: object) -> None:
    if isinstance(key, str):
        reply.give(key)
    else:
        reply.fail(f"the key function returned {type(key).__name__}, not a string")


def _fail(reply: KeyReply, error: Exception) -> None:
    # Its message is for the log alone: a call's error may be shown to the user.
    logging.getLogger("tolmach").error("a key function failed", exc_info=error)
    reply.fail(f"the key function raised {type(error).__name__}")
