"""The live view: for each stream its level, who is speaking, and a lane of the last minute for each speaker."""

from collections import deque
from dataclasses import dataclass, field

from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Column, Table
from rich.text import Text

from livediar.events import SpeakerNamed
from livediar.protocol import Error, Hello, Said, ServerMessage, Status, StreamEnd
from livediar.transcripts.terminal import bars
from livediar.transcripts.timeline import Timeline
from livediar.transcripts.transcript import one_line
from livediar.turns import Turn
from livediar_service.cli.terminal.lines import colour_of, speaker_text, state_text

SPAN = 60.0
_LABEL_WIDTH = 20
_METER_WIDTH = 20
_QUIETEST_DB = -70


@dataclass
class _Room:
    status: Status
    timeline: Timeline = field(default_factory=Timeline)

    def take_status(self, status: Status) -> None:
        self.status = status
        # The status knows best: the start or the end of a turn may have been missed.
        known = self.timeline.speaking_since
        self.timeline.speaking_since = {one.speaker: known.get(one.speaker, one.since) for one in status.speaking}
        for voice in status.speaking:
            self.timeline.apply(SpeakerNamed(time=0, heard=0, speaker=voice.speaker, name=voice.name))
        self.timeline.forget(status.heard - SPAN)

    def heading(self) -> Text:
        status = self.status
        heading = Text(one_line(status.stream or ""), "bold")
        heading.append(f"  {state_text(status)}", "not bold " + ("green" if status.state == "listening" else "red"))
        if status.level is not None:
            lit = round(_METER_WIDTH * min(max(1 - status.level / _QUIETEST_DB, 0), 1))
            heading.append(f"  {'▮' * lit}{'·' * (_METER_WIDTH - lit)} {status.level:4.0f} dB", "not bold dim")
        return heading.append("  in a meeting" if status.meeting else "", "not bold")

    def lanes(self, width: int) -> Table:
        now, timeline = self.status.heard, self.timeline
        turns = timeline.turns() + [Turn(speaker, since, now) for speaker, since in timeline.speaking_since.items()]
        lanes: dict[str, list[Turn]] = {}
        for turn in turns:
            shifted = Turn(turn.speaker, turn.start - now + SPAN, max(turn.start, min(turn.end, now)) - now + SPAN)
            lanes.setdefault(turn.speaker, []).append(shifted)
        grid = Table.grid(Column(width=_LABEL_WIDTH, no_wrap=True), Column(no_wrap=True), padding=(0, 1))
        for speaker in sorted(lanes, key=lambda speaker: (len(speaker), speaker)):
            mark = "▶ " if speaker in timeline.speaking_since else "  "
            label = Text.assemble(mark, speaker_text(speaker, timeline.names.get(speaker)))
            grid.add_row(label, Text(bars(lanes[speaker], SPAN, width), colour_of(speaker)))
        grid.add_row("", Text(f"{SPAN:.0f} s ago".ljust(width - 3) + "now", "dim"))
        return grid


class Board:
    def __init__(self, when_empty: str) -> None:
        self._when_empty = when_empty
        self._rooms: dict[str, _Room] = {}
        self._notes: deque[Text] = deque(maxlen=5)
        self._epoch = ""
        self._models = ""

    def apply(self, message: ServerMessage) -> None:
        match message:
            case Hello():
                if message.epoch != self._epoch:
                    self._rooms.clear()
                self._epoch, self._models = message.epoch, _models_line(message)
                for status in message.streams:
                    self.apply(status)
            case Status(stream=str(name)):
                self._models = _models_line(message)
                self._rooms.setdefault(name, _Room(message)).take_status(message)
            case StreamEnd(stream=str(name)):
                self._rooms.pop(name, None)
            case Error():
                self._notes.append(Text(one_line(message.message), "red"))
            case Said():
                self._notes.append(speaker_text(message.speaker, message.name) + f": {one_line(message.text)}")
            case _ if room := self._rooms.get(getattr(message, "stream", "")):
                room.timeline.apply(message)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for room in self._rooms.values():
            yield room.heading()
            yield room.lanes(max(options.max_width - _LABEL_WIDTH - 2, 12))
            yield ""
        if not self._rooms:
            yield self._when_empty
        yield from self._notes
        yield Text(f"{self._models}. Ctrl-C leaves.", "dim")


def _models_line(message: Hello | Status) -> str:
    names = (name + " (a fallback)" * (role in message.fallbacks) for role, name in message.models.items())
    return "Models: " + ", ".join(dict.fromkeys(names))
