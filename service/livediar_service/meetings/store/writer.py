"""Commits the daemon's changes on a thread of their own, so that a bad disk holds up nothing else."""

import logging
import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from threading import Condition, Event, Lock, Thread
from time import monotonic
from typing import NamedTuple

from livediar.errors import StorageError
from livediar_service.meetings.store.changes import Change
from livediar_service.meetings.store.database import Database, connect, transaction
from livediar_service.meetings.store.folder import Folder, check_may_wait

Commit = Future[None]
COMMITTED = Commit()
COMMITTED.set_result(None)

SLOW = 3.0
"""Seconds of lag that are reported as a problem."""
RETRY = 0.5
LONGEST_BACKLOG = 100_000
"""Batches kept in memory while the disk fails: more than a day of one room's talk."""
_BATCHES_PER_COMMIT = 500

logger = logging.getLogger(__name__)


class _Batch(NamedTuple):
    changes: list[Change]
    commit: Commit
    since: float


class Writer:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.active_at = 0.0
        """The monotonic time at which its latest statement began."""
        self._db: Database | None = None
        self._opened: object = None
        self._using_db = Lock()
        self._queue: deque[_Batch] = deque()
        self._failure: str | None = None
        self._changed = Condition()
        self._closing = Event()
        self._thread = Thread(target=self._run, name="meeting log writer", daemon=True)

    @property
    def problem(self) -> str | None:
        with self._changed:
            is_slow = self._queue and monotonic() - self._queue[0].since > SLOW
            cause = self._failure or ("the disk is slow" if is_slow else None)
            full = len(self._queue) >= LONGEST_BACKLOG
        fate = "new turns are being lost" if full else "turns wait in memory until it is mended"
        return cause and f"cannot write the meeting log {self.folder.database}: {cause}; {fate}"

    def wants_a_core(self) -> bool:
        """Whether its thread is ready to run. Only Linux tells."""
        with suppress(OSError):
            return Path(f"/proc/self/task/{self._thread.native_id}/stat").read_bytes().rpartition(b") ")[2][:1] == b"R"
        return False

    def submit(self, *changes: Change) -> Commit:
        """Queue changes that are committed together."""
        with self._changed:
            if len(self._queue) >= LONGEST_BACKLOG:
                return COMMITTED
            self._queue.append(_Batch(list(changes), commit := Commit(), monotonic()))
            commit.set_running_or_notify_cancel()  # One who stops waiting cannot cancel it for the others.
            self._changed.notify_all()
            if not self._thread.ident:
                self._thread.start()
            return commit

    def settle(self) -> bool:
        """Give all that was submitted so far the time to be committed. Returns whether it was."""
        with self._changed:
            last = self._queue[-1].commit if self._queue else COMMITTED
            self._changed.wait_for(lambda: last.done() or self._failure, SLOW)
            return last.done()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """It lets go of the file, and its changes wait."""
        check_may_wait()
        with self._using_db:
            self._disconnect()
            yield

    def close(self, timeout: float = 10.0) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify_all()
        if self._thread.ident:
            self._thread.join(timeout)
        if self._queue:
            logger.error("the last turns could not be logged: %s", self._failure or "the disk is slow")

    def _run(self) -> None:
        while batches := self._next_batches():
            last_try = self._closing.is_set()
            with self._using_db:
                failure = self._commit(batches)
            with self._changed:
                self._failure = failure
                for _ in () if failure else batches:
                    self._queue.popleft().commit.set_result(None)
                self._changed.notify_all()
            del batches
            if failure and last_try:
                break
            if failure:
                self._closing.wait(RETRY)
        with self._using_db:
            self._disconnect()

    def _next_batches(self) -> list[_Batch]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closing.is_set())
            return list(islice(self._queue, _BATCHES_PER_COMMIT))

    def _commit(self, batches: list[_Batch]) -> str | None:
        """The result is what went wrong with the disk."""
        try:
            db = self._connection()
            # No event waits for a commit that has fallen this far behind, so nobody asks how it is going.
            db.set_trace_callback(self._note_statement if len(batches) < _BATCHES_PER_COMMIT else None)
            while not _apply(db, batches):
                pass
        except (sqlite3.Error, OSError, StorageError) as error:
            self._disconnect()  # The mend may be a new file, so the next try opens it again.
            return getattr(error, "strerror", None) or str(error)
        return None

    def _connection(self) -> Database:
        # SQLite would go on writing to a file that has lost its name, and all of that would be lost.
        if self._db and self._opened != self._files():
            logger.warning("%s was removed or replaced; the log goes on in what is there now", self.folder.database)
            self._disconnect()
        if not self._db:
            self._db = connect(self.folder, timeout=SLOW)
            self._opened = self._files()
            self.folder.set_aside()
        return self._db

    def _files(self) -> list[int] | None:
        try:
            return [os.stat(f"{self.folder.database}{side}").st_ino for side in ("", "-wal")]  # noqa: PTH116
        except FileNotFoundError:
            return None

    def _note_statement(self, _: str) -> None:
        self.active_at = monotonic()

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None


def _apply(db: Database, batches: list[_Batch]) -> bool:
    """Commit them all. Or commit nothing, take out a change that has failed, and return False."""
    with transaction(db):
        for batch in batches:
            for change in batch.changes:
                try:
                    change(db)
                except Exception as error:
                    if isinstance(error, OSError) or type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
                        raise
                    # Trying it again would fail again, and keep everything behind it out of the log.
                    logger.exception("a change to the meeting log was left out")
                    batch.changes.remove(change)
                    db.rollback()
                    return False
    return True
