"""A meeting's words, one line of JSON for each passage.

They have a file of their own, so that deleting them is certain and the database stays small. It is written only
inside one of the database's transactions, which keeps an erasure and a late passage from crossing.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic_core import from_json, to_json

from livediar.files import write_whole
from livediar.transcripts.words import Word, words_by_turn
from livediar.turns import Turn, joined
from livediar_service.meetings.store.folder import lacks_room
from livediar_service.meetings.store.meeting import Meeting, Span

_STRAY = 0.5
"""Seconds by which a word that comes late may miss the erased turn that it was said in."""


def read_words(path: Path) -> list[Word]:
    words: list[Word] = []
    with suppress(FileNotFoundError):
        # A write that failed is tried again, so a line may be cut short or stand twice.
        for line in dict.fromkeys(path.read_bytes().splitlines()):
            with suppress(ValueError):
                words += map(Word._make, from_json(line))
    return words


def add_words(meeting: Meeting, path: Path, words: Iterable[Word]) -> list[Word]:
    """Returns those that were kept, which leaves out any in erased spans."""
    erased = [(start / 1000, end / 1000) for start, end in meeting.edited_spans(only_erased=True)]
    kept = [word for word in words if not any(_was_erased(meeting, word, *span) for span in erased)]
    _note_change(meeting)
    path.touch(mode=0o600)
    with path.open("ab") as file:
        file.write(_line(kept))
    return kept


def erase_words(meeting: Meeting, path: Path, start: float, end: float) -> Span:
    """Those in the span, and those outside it that are shown in what it covers of a turn. Call it before the turns go.

    Returns the span, widened to hold the latter.
    """
    words = [word for word in read_words(path) if not (word.start < end and word.end > start)]
    turns = joined(Turn(turn.speaker, turn.start / 1000, turn.end / 1000) for turn in meeting.turns())
    strays = {
        word
        for turn, shown in zip(turns, words_by_turn(words, turns), strict=True)
        for word in shown
        if (word.end <= turn.start and start <= turn.start < end)
        or (word.start >= turn.end and start < turn.end <= end)
    }
    if path.exists():
        _note_change(meeting)
        line = _line(word for word in words if word not in strays)
        try:
            write_whole(path, line, private=True)
        except OSError as error:
            if not lacks_room(error):
                raise
            with path.open("r+b") as file:
                file.truncate(file.write(line))
    return min([start, *(word.start for word in strays)]), max([end, *(word.end for word in strays)])


def _was_erased(meeting: Meeting, word: Word, start: float, end: float) -> bool:
    gap = max(start - word.end, word.start - end)
    return gap < 0 or (gap < _STRAY and not meeting.turns((word.start - gap) * 1000, (word.end + gap) * 1000))


def _note_change(meeting: Meeting) -> None:
    meeting.db.execute("UPDATE meetings SET passages = passages + 1 WHERE key = ?", (meeting.key,))


def _line(words: Iterable[Word]) -> bytes:
    return b"\n" + to_json([[round(word.start, 3), round(word.end, 3), word.text] for word in words])
