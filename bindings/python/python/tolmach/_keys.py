"""Asks the application for its users' keys."""

from __future__ import annotations

import asyncio
import inspect
import itertools
import logging
import os
from collections.abc import Awaitable, Callable
from functools import cache
from threading import Thread
from typing import TypeAlias
from weakref import WeakValueDictionary

from ._native import KeyReply, KeyRequests

Key: TypeAlias = str | Callable[[], str] | Callable[[], Awaitable[str]] | None

_numbers = itertools.count()
# The host knows only a number, so a function that refers to its own provider can be collected.
_sources: WeakValueDictionary[int, Source] = WeakValueDictionary()


class Source:
    """A provider's key. An async function runs on `loop`, or else on a new one each time."""

    def __init__(self, key: Key, loop: asyncio.AbstractEventLoop | None) -> None:
        if not (key is None or isinstance(key, str) or callable(key)):
            raise TypeError(f"a key is a string or a function, not {type(key).__name__}")
        self._key = key
        self._loop = loop

    def for_host(self) -> str | tuple[KeyRequests, int] | None:
        if not callable(self._key):
            return self._key
        number = next(_numbers)
        _sources[number] = self
        return _requests(), number

    def answer(self, reply: KeyReply) -> None:
        try:
            key = self._key() if callable(self._key) else self._key
            if not inspect.isawaitable(key):
                _give(reply, key)
            elif self._loop is None or self._loop.is_closed():
                asyncio.run(_give_later(reply, key))
            else:
                asyncio.run_coroutine_threadsafe(_give_later(reply, key), self._loop)
        except BaseException as error:  # noqa: BLE001
            _fail(reply, error)


@cache
def _requests() -> KeyRequests:
    requests = KeyRequests()
    Thread(target=_serve, args=[requests], name="tolmach-keys", daemon=True).start()
    return requests


os.register_at_fork(after_in_child=_requests.cache_clear)


def _serve(requests: KeyRequests) -> None:
    while True:
        _start_answer(*requests.next())


def _start_answer(number: int, reply: KeyReply) -> None:
    """Each request has a thread, so that a slow store holds up no other call."""
    try:
        if source := _sources.get(number):
            Thread(target=source.answer, args=[reply], name="tolmach-key", daemon=True).start()
    except RuntimeError as error:
        reply.fail(f"the key function can't be run: {error}")


async def _give_later(reply: KeyReply, key: Awaitable[object]) -> None:
    try:
        _give(reply, await key)
    except Exception as error:  # noqa: BLE001
        _fail(reply, error)
    finally:
        reply.fail("the key function was cancelled")


def _give(reply: KeyReply, key: object) -> None:
    if isinstance(key, str):
        reply.give(key)
    else:
        reply.fail(f"the key function returned {type(key).__name__}, not a string")


def _fail(reply: KeyReply, error: BaseException) -> None:
    # Its message is for the log alone: a call's error may be shown to the user.
    logging.getLogger("tolmach").error("a key function failed", exc_info=error)
    reply.fail(f"the key function raised {type(error).__name__}")
