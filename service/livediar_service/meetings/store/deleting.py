"""Deletes from the log without leaving a copy, also on a full disk: that is when people come to delete."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import TypeVar

from livediar.errors import StorageError
from livediar_service.meetings.store.database import (
    Database,
    connect,
    is_current,
    migrated_in_memory,
    open_database,
    transaction,
)
from livediar_service.meetings.store.folder import Folder, unless_full

T = TypeVar("T")

_LOCK_SECONDS = 10.0


def with_room(folder: Folder, work: Callable[[Database], T], alone: Callable[[], AbstractContextManager[object]]) -> T:
    """Do work that must not fail for lack of space. `alone` keeps the daemon's writer out of the log."""
    with unless_full(), closing(connect(folder, create=False)) as db:
        return work(db)
    with alone():
        folder.reserve.unlink(missing_ok=True)
        try:
            with unless_full(), closing(open_database(folder.database, _LOCK_SECONDS, "EXCLUSIVE")) as db:
                _empty_write_ahead_log(db)
                return work(db)
            return _in_no_space(folder, work)
        finally:
            folder.set_aside()


def _in_no_space(folder: Folder, work: Callable[[Database], T]) -> T:
    """The last resort keeps no journal on the disk, so a crash within its commit would damage the log."""
    with closing(open_database(folder.database, _LOCK_SECONDS, "EXCLUSIVE", migrate=False)) as db:
        db.execute("PRAGMA journal_mode = MEMORY")
        try:
            if is_current(db):
                return work(db)
            with closing(migrated_in_memory(db, folder.database)) as copy:
                result = work(copy)
                _write_back(copy, db)
                return result
        finally:
            db.execute("PRAGMA journal_mode = WAL")


def _write_back(copy: Database, old: Database) -> None:
    """An older log has no room to grow, so it gets only the columns that it has."""
    # Turns come before their speakers, whose talk a trigger would otherwise count twice.
    tables = old.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name != 'turns'").fetchall()
    old.execute("PRAGMA foreign_keys = OFF")
    with transaction(old):
        for (table,) in reversed(tables):
            old.execute(f"DELETE FROM {table}")
        for (table,) in tables:
            columns = [column[1] for column in old.execute(f"PRAGMA table_info({table})")]
            rows = copy.execute(f"SELECT {', '.join(columns)} FROM {table}")
            old.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)


def scrub(db: Database) -> None:
    """Leave no copy of deleted rows.

    `secure_delete` zeroes the rows themselves, but not the copies left where a row once moved between pages, nor
    the old pages in the write-ahead log.
    """
    if db.execute("PRAGMA locking_mode").fetchone() == ("normal",):
        db.execute("VACUUM")
    else:
        _rewrite_text(db)
    _empty_write_ahead_log(db)


def _rewrite_text(db: Database) -> None:
    """VACUUM needs room for the whole log. This writes anew only the small tables, which hold its text and voices."""
    db.execute("PRAGMA foreign_keys = OFF")
    db.execute("PRAGMA temp_store = MEMORY")
    with transaction(db):
        for table in ("meetings", "speakers", "corrections", "former_speakers", "voices"):
            db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
            db.execute(f"DELETE FROM {table}")
            db.execute(f"INSERT INTO {table} SELECT * FROM kept")
            db.execute("DROP TABLE kept")


def _empty_write_ahead_log(db: Database) -> None:
    busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise StorageError("deleted, but another program has the log open, and old copies stay until it lets go")
