"""The resource of the interface `text`. componentize-py looks for it in the module of that name."""

import traceback
from collections.abc import Iterator

from wit_world.exports import text
from wit_world.imports import common, events


class Answer(text.Answer):
    def __init__(self, source: Iterator[events.Event]) -> None:
        self.source = source

    def next(self) -> list[events.Event]:
        try:
            return [next(self.source)]
        except ConnectionError as error:
            return [failure(common.ErrorCode_Unavailable(), str(error))]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            traceback.print_exc()
            return [failure(common.ErrorCode_BadResponse(), f"the vendor's answer can't be read: {error}")]


def failure(code: common.ErrorCode, message: str) -> events.Event:
    """The host fills in the status, the request's id and the time to wait."""
    return events.Event_Error(common.Failure(code, message, None, None, None, None, extra=[]))
