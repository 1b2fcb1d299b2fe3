"""The one error that users are meant to see."""


class LivediarError(Exception):
    """Something the user can mend. The message is one line that names the cause."""
