"""One API to every model vendor, with each adapter in a WebAssembly sandbox.

Requests, events and answers are plain dictionaries, whose types are in `tolmach.types`.
"""

from . import _native, _process
from ._call import Call
from ._error import Error
from ._host import Host
from ._messages import dump_history, load_history, media
from ._provider import Provider
from ._uploads import Upload, approve

__all__ = ["Call", "Error", "Host", "Provider", "Upload", "approve", "dump_history", "load_history", "media"]
__version__ = _native.VERSION

_process.register_hooks()
