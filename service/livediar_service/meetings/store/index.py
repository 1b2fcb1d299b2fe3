"""The full-text index of what was said. It is made from the words' files, and may be deleted at any time.

It is in parts, each a file for a few meetings. FTS5 keeps deleted words until it rewrites its whole index, so a part
that holds any is deleted and made again: that is certain, quick, and needs no room on the disk.
"""

import json
import re
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from livediar.transcripts.transcript import one_line
from livediar.transcripts.words import Word
from livediar_service.meetings.store.database import Database, transaction
from livediar_service.meetings.store.folder import WORDS, Folder
from livediar_service.meetings.store.matching import plain
from livediar_service.meetings.store.words import read_words

T = TypeVar("T")

MEETINGS_IN_A_PART = 64
CONTEXT_WORDS = 8

_TABLES = """
CREATE TABLE IF NOT EXISTS contents (versions TEXT); -- JSON: each meeting's id and `passages`, by its key
CREATE TABLE IF NOT EXISTS texts (key INTEGER PRIMARY KEY, plain TEXT, said TEXT, times BLOB); -- a word on each line
CREATE VIRTUAL TABLE IF NOT EXISTS phrases USING fts5(plain, content = '', tokenize = ascii, columnsize = 0);
"""

_Versions = dict[str, list[str | int]]
_Text = tuple[int, str, str, bytes]


class Found(NamedTuple):
    """A phrase as it was said, among the words around it."""

    before: str
    phrase: Word
    after: str


class Index:
    """For one search, which holds the folder's lock. Each part is brought up to date with the log as it is used."""

    def __init__(self, db: Database, folder: Folder) -> None:
        self._folder = folder
        self._parts: dict[int, _Versions] = defaultdict(dict)
        files = folder.files()
        for key, meeting, passages in db.execute("SELECT key, id, passages FROM meetings WHERE state != 'forming'"):
            if meeting + WORDS in files:
                self._parts[key // MEETINGS_IN_A_PART][str(key)] = [meeting, passages]

    def update(self) -> None:
        wanted = {_path(self._folder, part) for part in self._parts}
        with self._folder.locked():
            for path in set(self._folder.root.glob("search-*.sqlite3")) - wanted:
                _remove(path)
        for part in self._parts:
            with self._folder.locked():
                self._ask(part, lambda _: None)

    def meetings_with(self, words: Sequence[str]) -> set[int]:
        """Their keys. The words are plain."""

        def match(db: Database) -> list[tuple[int]]:
            return db.execute("SELECT rowid FROM phrases(?)", (f'"{" ".join(words)}"',)).fetchall()

        return {key for part in self._parts for (key,) in self._ask(part, match)}

    def find(self, key: int, words: Sequence[str]) -> Iterator[Found]:
        row = self._ask(key // MEETINGS_IN_A_PART, partial(_text, key))
        text, said, times = row[0], row[1].split("\n"), array("f", row[2])
        # The boundary is checked after the first word, since a pattern that starts with letters is found faster.
        head, *rest = map(re.escape, words)
        first = position = 0
        for match in re.finditer(r"\s+".join([rf"{head}(?<!\S{head})", *rest]) + r"(?!\S)", text):
            first, position = first + text.count("\n", position, match.start()), match.start()
            stop = first + match.group().count("\n") + 1
            yield Found(
                "".join(said[max(first - CONTEXT_WORDS, 0) : first]).lstrip(),
                Word(round(times[2 * first], 3), round(times[2 * first + 1], 3), "".join(said[first:stop])),
                "".join(said[stop : stop + CONTEXT_WORDS]),
            )

    def _ask(self, part: int, question: Callable[[Database], T]) -> T:
        path = _path(self._folder, part)
        for _ in ("as it is", "made anew"):
            with suppress(sqlite3.Error, OSError, _OutdatedError):
                return self._answer(path, part, question)
            with suppress(OSError):
                _remove(path)
        return self._answer(None, part, question)  # The disk is full, or read-only.

    def _answer(self, path: Path | None, part: int, question: Callable[[Database], T]) -> T:
        with _opened(path) as db:
            if (held := _held(db)) != self._parts[part]:
                self._catch_up(db, held, self._parts[part])
            return question(db)

    def _catch_up(self, db: Database, held: _Versions, wanted: _Versions) -> None:
        if any(key not in wanted or wanted[key][0] != meeting for key, (meeting, _) in held.items()):
            raise _OutdatedError
        files = {int(key): self._folder.words(str(new[0])) for key, new in wanted.items() if new != held.get(key)}
        with transaction(db):
            _store(db, (_as_text(key, read_words(path)) for key, path in files.items()), wanted)


class _OutdatedError(Exception):
    """The part holds a meeting that is gone."""


@contextmanager
def forgetting(folder: Folder, keys: Collection[int]) -> Iterator[None]:
    """Delete the parts that hold these meetings, for a block that changes their words with the folder locked.

    The newest part is then made again from its other meetings, which is ten times as quick as from their files.
    """
    paths = [_path(folder, part) for part in sorted({key // MEETINGS_IN_A_PART for key in keys})]
    texts: list[_Text] = []
    for path in filter(Path.exists, paths[-1:]):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as db:
            held = {key: version for key, version in _held(db).items() if int(key) not in keys}
            texts = [text for text in db.execute("SELECT * FROM texts") if str(text[0]) in held]
    for path in paths:
        _remove(path)
    yield
    if texts:
        with suppress(sqlite3.Error, OSError), _opened(paths[-1]) as db, transaction(db):
            _store(db, texts, held)


@contextmanager
def _opened(path: Path | None) -> Iterator[Database]:
    """Without a path, in memory."""
    if path and not path.exists():
        path.touch(mode=0o600)
    with closing(sqlite3.connect(path or ":memory:", isolation_level=None)) as db:
        db.executescript(_TABLES)
        yield db


def _held(db: Database) -> _Versions:
    versions: _Versions = json.loads((db.execute("SELECT versions FROM contents").fetchone() or ["{}"])[0])
    return versions


def _as_text(key: int, words: Sequence[Word]) -> _Text:
    said = "\n".join([word.text if word.text.isprintable() else f" {one_line(word.text)}" for word in words])
    return key, plain(said), said, array("f", [time for word in words for time in word[:2]]).tobytes()


def _store(db: Database, texts: Iterable[_Text], versions: _Versions) -> None:
    for text in texts:
        unlist = "INSERT INTO phrases (phrases, rowid, plain) SELECT 'delete', key, plain FROM texts WHERE key = ?"
        db.execute(unlist, text[:1])
        db.execute("REPLACE INTO texts VALUES (?, ?, ?, ?)", text)
        db.execute("INSERT INTO phrases (rowid, plain) VALUES (?, ?)", text[:2])
    db.execute("REPLACE INTO contents (rowid, versions) VALUES (1, ?)", (json.dumps(versions),))


def _text(key: int, db: Database) -> tuple[str, str, bytes]:
    row: tuple[str, str, bytes] = db.execute("SELECT plain, said, times FROM texts WHERE key = ?", (key,)).fetchone()
    return row


def _path(folder: Folder, part: int) -> Path:
    return folder.root / f"search-{part}.sqlite3"


def _remove(path: Path) -> None:
    for file in (path.with_name(f"{path.name}-journal"), path):
        file.unlink(missing_ok=True)
