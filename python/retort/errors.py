"""What the package raises."""

from collections.abc import Mapping
from typing import Any


class RetortError(RuntimeError):
    """A calculation failed, or was refused.

    `hint` says what to do, and may be empty. `exit_code` is what `mlmm` would have exited with.
    `summary` has whatever a subcommand had found by then.
    """

    def __init__(
        self,
        message: str,
        hint: str = "",
        exit_code: int = 1,
        summary: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(f"{message}; recover: {hint}" if hint else message)
        self.message = message
        self.hint = hint
        self.exit_code = exit_code
        self.summary = summary or {}


class IncompleteError(RetortError):
    """The results are written and `summary` is whole, but they are not converged or verified."""


class RootError(RuntimeError):
    """A ROOT cell or tool failed. `reply` is all that the server said."""

    def __init__(self, message: str, reply: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.reply = reply or {}


class RetortWarning(UserWarning):
    """A warning of a calculation, as `mlmm` would have printed it."""
