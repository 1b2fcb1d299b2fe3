"""`/v1/recordings`."""

from typing import Annotated

from pydantic import Field

from livediar.events import Message

Seconds = Annotated[float, Field(ge=0, le=1e9)]


class RecordingTurn(Message):
    speaker: str
    start: Seconds
    end: Seconds


class RecordingSpeaker(Message, extra="allow"):
    """It also has the statistics of the JSON export."""

    id: str
    name: str | None = None
    person: str | None = None


class Recording(Message, extra="allow"):
    """Who spoke when in an uploaded file, in the form of the JSON export."""

    title: str = Field(min_length=1)
    duration: Seconds
    speakers: list[RecordingSpeaker]
    turns: list[RecordingTurn]
    notes: tuple[str, ...] = Field(default=(), description="Which sound tracks were heard, and where sound was missing")


class Progress(Message):
    heard: float
    seconds: float | None = Field(description="The file's length, if it states one")


class Finished(Message):
    result: Recording


class Failed(Message):
    error: str
    kind: str | None = Field(default=None, description="Its class in livediar.errors")
