"""What the voice assistant's proxy tells subscribers."""

from typing import Literal

from pydantic import Field

from livediar.events import StreamEvent


class Asked(StreamEvent):
    """Someone spoke to the voice assistant. It belongs to no stream, and is sent before the transcript returns."""

    type: Literal["asked"] = "asked"
    time: float = 0
    heard: float = 0
    name: str | None = Field(description="Null for a stranger, or when it is not sure")
    person: str | None
