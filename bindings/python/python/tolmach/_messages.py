"""Media, and conversations to store."""

from __future__ import annotations

from . import _native
from ._packing import pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .types import Media, RequestMessage


def media(media_type: str, content: bytes) -> Media:
    """An image, a sound or a document, such as `media("image/png", content)`."""
    return {"media_type": media_type, "source": {"bytes": content}}


def dump_history(messages: Iterable[RequestMessage]) -> str:
    """A conversation as JSON text that every later tolmach can read, in any language."""
    return _native.dump_history(pack(list(messages)))


def load_history(stored: str) -> list[RequestMessage]:
    """The messages of a stored conversation."""
    return _native.load_history(stored)
