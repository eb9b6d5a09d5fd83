"""The one exception."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .types import Attempt, ConfigProblem, ErrorCode, ErrorDetails

    class _Details(ErrorDetails, total=False):
        problems: list[ConfigProblem]


class Error(Exception):
    """A failed call, or a wrong configuration. It never holds a key."""

    # The native part makes it, and so it can have no `__init__` in Python.
    args: tuple[_Details]

    @property
    def details(self) -> _Details:
        """Every field, such as the vendor's `http_status` and `request_id`."""
        return self.args[0]

    @property
    def code(self) -> ErrorCode:
        return self.details["code"]

    @property
    def message(self) -> str:
        return self.details["message"]

    @property
    def attempts(self) -> list[Attempt]:
        """Every attempt that was made, in order."""
        return self.details.get("attempts", [])

    @property
    def problems(self) -> list[ConfigProblem]:
        """All that is wrong, if a configuration is."""
        return self.details.get("problems", [])

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
