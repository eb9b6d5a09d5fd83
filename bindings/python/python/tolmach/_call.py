"""One job."""

from __future__ import annotations

from ._waiting import wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Generator, Iterator
    from typing import Any, TypeVar

    from typing_extensions import Self

    from . import _native
    from .types import Answer, Event

    T = TypeVar("T")


class Call:
    """A job that has started. Iterate over its events with `for` or `async for`, or take the whole `answer()`.

    A failure raises `tolmach.Error`. The call is cancelled when it is dropped, when a `with` block around it ends, and
    when a wait for it is interrupted.
    """

    __slots__ = ("_key", "_native", "_unread")

    def __init__(self, native: _native.Call, key: object) -> None:
        self._native = native
        self._key = key
        # It outlives a loop, so that one which is left early loses no event.
        self._unread: Iterator[Event] = iter(())

    def __iter__(self) -> Iterator[Event]:
        yield from self._unread
        while batch := self._wait(self._native.next_batch()):
            self._unread = iter(batch)
            yield from self._unread

    async def __aiter__(self) -> AsyncIterator[Event]:
        while True:
            for event in self._unread:
                yield event
            if not (batch := await self._async_wait(self._native.next_batch())):
                return
            self._unread = iter(batch)

    def answer(self) -> Answer:
        """Waits for the rest, and gives the whole answer, with what has been iterated over. So does `await call`."""
        return self._wait(self._native.answer())

    def __await__(self) -> Generator[Any, None, Answer]:
        return self._async_wait(self._native.answer()).__await__()

    def cancel(self) -> None:
        """Closes the vendor's connection. Any thread may call it, and a reader then gets the error `cancelled`."""
        self._native.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def _wait(self, task: _native.Task[T]) -> T:
        try:
            return task.wait()
        except BaseException:
            self.cancel()
            raise

    async def _async_wait(self, task: _native.Task[T]) -> T:
        try:
            return await wait(task)
        except BaseException:
            self.cancel()
            raise
