"""The one exception."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .types import Attempt, ConfigProblem, ErrorCode, ErrorDetails

    class _Details(ErrorDetails, total=False):
        problems: list[ConfigProblem]


class Error(Exception):
    """A failed call, or a wrong configuration. It never holds a key."""

    def __init__(self, details: _Details) -> None:
        super().__init__(details)
        self.details = details
        """Every field, such as the vendor's `http_status` and `request_id`."""
        self.code: ErrorCode = details["code"]
        self.message: str = details["message"]
        self.attempts: list[Attempt] = details.get("attempts", [])
        """Every attempt that was made, in order."""
        self.problems: list[ConfigProblem] = details.get("problems", [])
        """All that is wrong, if a configuration is."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
