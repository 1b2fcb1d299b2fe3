"""Opens the log, privately and at the current version."""

import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from shutil import disk_usage

from livediar.errors import StorageError
from livediar_service.meetings.store import migrations
from livediar_service.meetings.store.folder import RESERVE_BYTES, Folder, lacks_room

Database = sqlite3.Connection


class _NoRoomToMigrateError(sqlite3.OperationalError):
    sqlite_errorname = "SQLITE_FULL"


def folded(name: str | None) -> str | None:
    """Names are compared whatever their case and however their accents were typed."""
    return name and unicodedata.normalize("NFC", name.strip()).casefold()


def connect(folder: Folder, timeout: float = 10.0, create: bool = True) -> Database:
    """Where there is no log and none is to be created, it gives an empty one in memory."""
    exists = folder.database.exists()
    if create and not exists:
        folder.create()
        # SQLite gives its side files the same mode. Touching a file that is open would drop this process's locks.
        folder.database.touch(mode=0o600)
    try:
        return open_database(folder.database if exists or create else ":memory:", timeout, "NORMAL")
    except sqlite3.OperationalError as error:
        if create or not lacks_room(error):
            raise
    # A full disk has no room for the file that lets others in, nor for a migration.
    with suppress(sqlite3.OperationalError):
        return open_database(folder.database, timeout, "EXCLUSIVE")
    with closing(open_database(folder.database, timeout, "EXCLUSIVE", migrate=False)) as old:
        copy = migrated_in_memory(old, folder.database)
    copy.execute("PRAGMA query_only = ON")
    return copy


def migrated_in_memory(old: Database, path: Path) -> Database:
    old.backup(copy := open_database(":memory:", 0, "NORMAL"))
    _migrate(copy, path)
    return copy


def is_current(db: Database) -> bool:
    return _version(db) == len(migrations.MIGRATIONS)


def open_database(path: Path | str, timeout: float, locking: str, migrate: bool = True) -> Database:
    db = sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
    try:
        db.execute(f"PRAGMA locking_mode = {locking}")
        # A commit then does not wait for the disk. It survives the process, and a power cut damages nothing.
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON", "foreign_keys = ON"):
            db.execute(f"PRAGMA {pragma}")
        db.create_function("folded", 1, folded, deterministic=True)
        if not migrate:
            return db
        # A migration that fits only in the write-ahead log would leave no room to delete in.
        if 0 < _version(db) < len(migrations.MIGRATIONS) and disk_usage(path).free < RESERVE_BYTES:
            raise _NoRoomToMigrateError("the disk is too full to bring it up to this version")
        _migrate(db, path)
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _migrate(db: Database, path: Path | str) -> None:
    latest = len(migrations.MIGRATIONS)
    if _version(db) > latest:
        raise StorageError(f"{path} is version {_version(db)} and this livediar reads up to {latest}: upgrade it")
    if _version(db) < latest:
        with transaction(db):
            for step in migrations.MIGRATIONS[_version(db) :]:
                for statement in step:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {latest}")


def _version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
