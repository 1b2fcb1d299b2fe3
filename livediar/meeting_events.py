"""What the meeting log tells subscribers."""

from typing import Literal

from pydantic import Field

from livediar.events import StreamEvent


class MeetingStart(StreamEvent):
    """A meeting opened. It covers the talk that opened it, so `time` may lie well before `heard`."""

    type: Literal["meeting_start"] = "meeting_start"
    meeting: str = Field(description="Its id under /v1/meetings")
    title: str | None = None
    recording: bool = False
    transcribing: bool = False


class MeetingEnd(StreamEvent):
    """A meeting closed. A late revision or late words may still reach it."""

    type: Literal["meeting_end"] = "meeting_end"
    meeting: str
    reason: Literal["silence", "stopped", "stream_end", "quiet_hours"]


class Said(StreamEvent):
    """What one speaker said from `time` to `end`. Sent some seconds later, and only when transcription is on."""

    type: Literal["said"] = "said"
    meeting: str
    speaker: str
    name: str | None = None
    end: float
    text: str
