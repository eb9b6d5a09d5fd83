"""The providers and routes of one configuration."""

from __future__ import annotations

import os
from collections.abc import Mapping

from . import _native, _process
from ._packing import dumps
from ._provider import Provider
from ._uploads import Upload
from ._waiting import wait

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .types import Approval, Review


class Host(Provider):
    """Every provider and route of a configuration. Threads, event loops and forked children can share one.

    `config` is a path, or a dictionary with what a file would hold. With none, it is the user's configuration file, or
    else the vendors whose keys are in the environment.

    An adapter is loaded when a call first reaches it. With `lazy=False` all are loaded now, so that a missing key or a
    wrong option is an error here.
    """

    def __init__(
        self, config: Mapping[str, object] | str | os.PathLike[str] | None = None, *, lazy: bool = True
    ) -> None:
        helper = _process.compile_command()
        if isinstance(config, Mapping):
            opening = _native.Host.open(dumps(config), None, lazy, helper)
        elif config is None or isinstance(config, (str, os.PathLike)):
            opening = _native.Host.open(None, config, lazy, helper)
        else:
            raise TypeError(f"a configuration is a dictionary or a path, not {type(config).__name__}")
        self._host = opening.wait()
        super().__init__(self._host.provider())

    @property
    def providers(self) -> list[str]:
        """The names of the enabled providers, in the order in which they were written."""
        return self._host.provider_names()

    def examine_upload(self, component: bytes) -> Review:
        """What a user's adapter is, and what it asks for. It compiles in a child process, within limits."""
        return self._host.examine_upload(component).wait()

    async def async_examine_upload(self, component: bytes) -> Review:
        return await wait(self._host.examine_upload(component))

    def load_upload(self, component: bytes, approval: Approval) -> Upload:
        """Loads a user's adapter, which can then do no more than was approved."""
        return Upload(self._host.load_upload(component, dumps(approval)).wait())

    async def async_load_upload(self, component: bytes, approval: Approval) -> Upload:
        return Upload(await wait(self._host.load_upload(component, dumps(approval))))

    def __repr__(self) -> str:
        return f"<tolmach.Host with providers {self.providers}>"
