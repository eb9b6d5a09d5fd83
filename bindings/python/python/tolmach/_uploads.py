"""Adapters that an application's users bring."""

from __future__ import annotations

from . import _native
from ._packing import dumps
from ._provider import Provider
from ._waiting import wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from ._keys import Key
    from .types import Approval, Checked, FieldProblem, Form, Review, Settings


def approve(review: Review, ids: Iterable[str] | None = None) -> Approval:
    """Approves these permissions of an upload, or else those that have no warning. Store the result beside it."""
    return _native.approve(dumps(review), None if ids is None else list(ids))


class Upload:
    """An approved adapter that is ready for use. Get one from `Host.load_upload`."""

    def __init__(self, native: _native.Upload) -> None:
        self._upload = native

    @property
    def form(self) -> Form:
        """The settings to ask a user for."""
        return self._upload.form()

    def read_form(self, posted: Mapping[str, str]) -> Checked:
        """The settings in a posted form, and what is wrong with them, field by field."""
        return self._upload.read_form(dumps(posted)).wait()

    async def async_read_form(self, posted: Mapping[str, str]) -> Checked:
        return await wait(self._upload.read_form(dumps(posted)))

    def check(self, settings: Settings) -> list[FieldProblem]:
        """What is wrong with some settings, field by field."""
        return self._upload.check(dumps(settings)).wait()

    async def async_check(self, settings: Settings) -> list[FieldProblem]:
        return await wait(self._upload.check(dumps(settings)))

    def provider(self, name: str, settings: Settings, key: Key = None) -> Provider:
        """One user's provider. A function, sync or async, is asked for the key at each call, on another thread."""
        from ._keys import Source

        source = Source(key, None)
        return Provider(self._upload.provider(name, dumps(settings), source.for_host()).wait(), source)

    async def async_provider(self, name: str, settings: Settings, key: Key = None) -> Provider:
        """As `provider`, but an async function for the key runs on this event loop."""
        from asyncio import get_running_loop

        from ._keys import Source

        source = Source(key, get_running_loop())
        return Provider(await wait(self._upload.provider(name, dumps(settings), source.for_host())), source)

    def remove(self) -> None:
        """Ends its providers' calls, running and later ones, as `provider-not-found`."""
        self._upload.remove()
