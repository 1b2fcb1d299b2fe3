"""The one error that users are meant to see."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class LivediarError(Exception):
    """Something the user can mend. The message is one line that names the cause."""


def first_fault(invalid: "ValidationError") -> str:
    """One line that says what is wrong with a message or request."""
    error = invalid.errors()[0]
    return ": ".join([*map(str, error["loc"][-1:]), error["msg"].removeprefix("Value error, ")])[:300]
