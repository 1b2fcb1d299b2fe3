"""A turn, and the ways of tidying a list of them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

SIDE_MARGIN = 0.1
"""Seconds kept around each turn of a side where nobody else speaks, for soft first and last sounds."""
LONGEST_KEPT_PAUSE = 0.5


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker talking from `start` to `end`, in seconds."""

    speaker: str
    start: float
    end: float

    @property
    def duration(self) -> float:
        return self.end - self.start


def joined(turns: Iterable[Turn], pause: float = 0.0) -> list[Turn]:
    """Join each speaker's turns that overlap or lie at most `pause` apart, and sort by start."""
    result: list[Turn] = []
    latest: dict[str, int] = {}
    for turn in sorted(turns, key=lambda turn: (turn.start, turn.speaker)):
        index = latest.get(turn.speaker)
        if index is not None and turn.start <= result[index].end + pause:
            result[index] = replace(result[index], end=max(result[index].end, turn.end))
        elif turn.duration > 0:
            latest[turn.speaker] = len(result)
            result.append(turn)
    return result


def inside(turns: Iterable[Turn], start: float, end: float) -> list[Turn]:
    """The parts of the turns that lie within the span."""
    return [
        Turn(turn.speaker, max(turn.start, start), min(turn.end, end))
        for turn in turns
        if min(turn.end, end) > max(turn.start, start)
    ]


def outside(turns: Iterable[Turn], start: float, end: float) -> Iterator[Turn]:
    """The parts of the turns that are left when the span is cut out."""
    for turn in turns:
        if turn.start < start:
            yield replace(turn, end=min(turn.end, start))
        if turn.end > end:
            yield replace(turn, start=max(turn.start, end))


def side_of(speaker: str, turns: Sequence[Turn], with_overlap: bool = True) -> list[Turn]:
    """The spans that hold a speaker's side, in order."""
    own = joined(turn for turn in turns if turn.speaker == speaker)
    others = joined(Turn("", turn.start, turn.end) for turn in turns if turn.speaker != speaker)
    ends = [other.end for other in others]
    spans = list(own) if with_overlap else []
    for turn in joined(own, LONGEST_KEPT_PAUSE):
        start, end = max(turn.start - SIDE_MARGIN, 0), turn.end + SIDE_MARGIN
        index = bisect_right(ends, start)
        while index < len(others) and others[index].start < end:
            spans.append(Turn(speaker, start, others[index].start))
            start, index = others[index].end, index + 1
        spans.append(Turn(speaker, start, end))
    return joined(span for span in spans if span.duration > 0)


class _Move(Protocol):
    @property
    def from_(self) -> str: ...
    @property
    def to(self) -> str: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


def reassigned(turns: Iterable[Turn], moves: Iterable[_Move]) -> list[Turn]:
    """Give what each move's `from_` said within its span to its `to`. The moves apply all at once."""
    by_speaker: dict[str, list[_Move]] = {}
    for move in sorted(moves, key=lambda move: move.start):
        by_speaker.setdefault(move.from_, []).append(move)
    parts = []
    for turn in turns:
        own, start = by_speaker.get(turn.speaker, []), turn.start
        index = bisect_right(own, start, key=lambda move: move.end)
        while index < len(own) and (move := own[index]).start < turn.end:
            first, last = max(start, move.start), min(turn.end, move.end)
            parts += [Turn(turn.speaker, start, first), Turn(move.to, first, last)]
            start, index = last, index + 1
        parts.append(Turn(turn.speaker, start, turn.end))
    return joined(parts)
