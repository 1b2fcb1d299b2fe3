"""What each correction changed, so that it can be undone, also after the diariser has gone on."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from livediar.errors import InvalidValueError
from livediar.turns import Turn, inside, joined
from livediar_service.meetings.store.meeting import FOREVER, Meeting, without

_SPEAKER = "id, name, person, named_by_user, told_apart, merged_into"


@contextmanager
def noted(meeting: Meeting, kind: str, cause: int | None = None) -> Iterator[int]:
    """Yields the correction's key. One that has a `cause` is undone with it."""
    db, own = meeting.db, _own_columns(meeting)
    turns, speakers, spans = _turns(meeting), meeting.speakers(), set(meeting.edited_spans(only_erased=False))
    [(key,)] = db.execute(
        "INSERT INTO corrections (meeting, kind, cause, title, started) VALUES (?, ?, ?, ?, ?) RETURNING key",
        (meeting.key, kind, cause, *own),
    ).fetchall()
    yield key
    turns_now, speakers_now = _turns(meeting), meeting.speakers()
    former = [(key, *one[:-1]) for one in speakers.values() if one[:-1] != speakers_now[one.id][:-1]]
    difference = {
        "removed": list(turns - turns_now),
        "added": list(turns_now - turns),
        "spans": list(set(meeting.edited_spans(only_erased=False)) - spans),
        "speakers": list(speakers_now.keys() - speakers.keys()),
    }
    if former or any(difference.values()) or own != _own_columns(meeting):
        db.execute("UPDATE corrections SET difference = ? WHERE key = ?", (json.dumps(difference), key))
        db.executemany(f"INSERT INTO former_speakers (correction, {_SPEAKER}) VALUES (?, ?, ?, ?, ?, ?, ?)", former)
    else:
        db.execute("DELETE FROM corrections WHERE key = ?", (key,))


def latest(meeting: Meeting) -> tuple[int, str] | None:
    """The key and kind of the correction that `undo` would take back."""
    query = "SELECT key, kind FROM corrections WHERE meeting = ? ORDER BY key DESC"
    found: tuple[int, str] | None = meeting.db.execute(query, (meeting.key,)).fetchone()
    return found


def undo(meeting: Meeting) -> list[str]:
    """Returns the ids of the meetings that it changed."""
    if not (correction := latest(meeting)):
        raise InvalidValueError(f"meeting {meeting.id} has no correction to undo; erasing ends its history")
    db, (key, kind) = meeting.db, correction
    query = "DELETE FROM corrections WHERE key = ? RETURNING title, started, difference"
    former = db.execute(f"SELECT {_SPEAKER} FROM former_speakers WHERE correction = ?", (key,)).fetchall()
    [(title, started, difference)] = db.execute(query, (key,)).fetchall()
    if kind in ("title", "date"):
        meeting.update(**{"title": title} if kind == "title" else {"started": started})
    for speaker, *columns in former:
        meeting.update_speaker(speaker, **dict(zip(_SPEAKER.split(", ")[1:], columns, strict=True)))
    _put_back(meeting, **json.loads(difference))
    changed = [meeting.id]
    caused = (
        "SELECT corrections.key, meeting, id FROM corrections JOIN meetings ON meetings.key = meeting WHERE cause = ?"
    )
    for effect, *row in db.execute(caused, (key,)).fetchall():
        if latest(other := Meeting(db, *row)) == (effect, kind):
            changed += undo(other)
    return changed


def forget(meeting: Meeting) -> None:
    meeting.db.execute("DELETE FROM corrections WHERE meeting = ?", (meeting.key,))


def _put_back(
    meeting: Meeting,
    removed: list[tuple[str, int, int]],
    added: list[tuple[str, int, int]],
    spans: list[tuple[int, int]],
    speakers: list[str],
) -> None:
    """Only where the talk is still as the correction left it."""
    now = meeting.current_ids()
    old, new = (_by_speaker(Turn(now[who], start, end) for who, start, end in turns) for turns in (removed, added))

    def change(turns: list[Turn]) -> Iterator[Turn]:
        taken: list[Turn] = []
        for turn in turns:
            taken += (own := _within(new[turn.speaker], turn))
            yield from without([turn], [(one.start, one.end) for one in own])
        for span in joined(replace(turn, speaker="") for turn in taken):
            yield from (turn for former in old.values() for turn in _within(former, span))

    if added:
        meeting.rewrite(0, FOREVER, change)
    db, key = meeting.db, meeting.key
    query = "DELETE FROM edited_spans WHERE meeting = ? AND start = ? AND end = ? AND NOT erased"
    db.executemany(query, [(key, *span) for span in spans])
    db.executemany("DELETE FROM speakers WHERE meeting = ? AND id = ? AND NOT talk", [(key, one) for one in speakers])


def _by_speaker(turns: Iterable[Turn]) -> dict[str, list[Turn]]:
    own = defaultdict(list)
    for turn in joined(turns):
        own[turn.speaker].append(turn)
    return own


def _within(own: list[Turn], span: Turn) -> list[Turn]:
    """Of one speaker's turns, which are in order."""
    first = bisect_right(own, span.start, key=lambda turn: turn.end)
    return inside(own[first : bisect_left(own, span.end, key=lambda turn: turn.start)], span.start, span.end)


def _turns(meeting: Meeting) -> set[tuple[str, int, int]]:
    return set(meeting.db.execute("SELECT speaker, start, end FROM turns WHERE meeting = ?", (meeting.key,)))


def _own_columns(meeting: Meeting) -> tuple[str | None, float]:
    title, started = meeting.db.execute("SELECT title, started FROM meetings WHERE key = ?", (meeting.key,)).fetchone()
    return title, started
