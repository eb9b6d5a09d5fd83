"""Waiting for a native task in an event loop."""

from __future__ import annotations

import os
from contextvars import Context
from weakref import WeakKeyDictionary

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    import asyncio
    from typing import TypeVar

    T = TypeVar("T")


class _Waiters:
    """The tasks that one loop waits for. However many are ready at once, the loop wakes once."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.doorbell = _native.Doorbell()
        self.futures: dict[int, asyncio.Future[None]] = {}
        # In an empty context, or the first caller's variables would live as long as the loop.
        Context().run(loop.add_reader, self.doorbell.fileno(), self._wake)

    def _wake(self) -> None:
        for number in self.doorbell.take():
            if (future := self.futures.get(number)) and not future.done():
                future.set_result(None)


_waiters: WeakKeyDictionary[asyncio.AbstractEventLoop, _Waiters] = WeakKeyDictionary()
# A child may go on with its parent's loop, but the doorbell stays with the parent.
os.register_at_fork(after_in_child=_waiters.clear)


async def wait(task: _native.Task[T], timeout: float | None = None) -> T:
    """As `task.wait`, with `TimeoutError` after that many seconds. Cancelling this cancels the task."""
    # It takes longer to import than all else here, and whoever awaits has it already.
    import asyncio

    loop = asyncio.get_running_loop()
    waiters = _waiters.get(loop) or _waiters.setdefault(loop, _Waiters(loop))
    number = id(task)
    deadline = None if timeout is None else loop.time() + timeout
    try:
        if (result := task.poll(waiters.doorbell, number)) is not NotImplemented:
            # Or a stream that is always ahead of its reader would keep the loop to itself.
            await asyncio.sleep(0)
        while result is NotImplemented:
            future = waiters.futures[number] = loop.create_future()
            timer = None if deadline is None else loop.call_at(deadline, _expire, future)
            try:
                await future
            finally:
                if timer:
                    timer.cancel()
            result = task.poll(waiters.doorbell, number)
        return result
    finally:
        task.cancel()
        waiters.futures.pop(number, None)


def _expire(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_exception(TimeoutError())
