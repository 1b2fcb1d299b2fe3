"""The files of a data folder's meetings."""

import errno
import fcntl
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from livediar.files import remove_drafts

AUDIO, WORDS = ".opus", ".words.jsonl"
RESERVE_BYTES = 256 << 10

_thread = threading.local()


def lacks_room(error: Exception) -> bool:
    """Whether a full disk or a quota may be the cause."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # SQLite shows a quota as a failed write, and no room for a temporary file as a failure to open it. A log that has
    # no room to be migrated is opened read-only.
    names = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")
    return getattr(error, "sqlite_errorname", "").startswith(names)


@contextmanager
def unless_full() -> Iterator[None]:
    """Passes over an error that `lacks_room`, so that what follows the block can try with less."""
    try:
        yield
    except Exception as error:
        if not lacks_room(error):
            raise


@contextmanager
def having_log_open() -> Iterator[None]:
    """Within it, this thread may wait for no lock."""
    before, _thread.has_log_open = getattr(_thread, "has_log_open", False), True
    try:
        yield
    finally:
        _thread.has_log_open = before


def check_may_wait() -> None:
    """On a full disk, whoever holds a lock may need the log alone. So the log is opened after any lock."""
    if getattr(_thread, "has_log_open", False):
        raise RuntimeError("take the lock before opening the meeting log")


@dataclass(frozen=True)
class Folder:
    data: Path

    @property
    def root(self) -> Path:
        return self.data / "meetings"

    @property
    def database(self) -> Path:
        return self.root / "log.sqlite3"

    @property
    def reserve(self) -> Path:
        """Space that is set aside, since even deleting from a database takes some."""
        return self.data / "reserve"

    def audio(self, meeting: str) -> Path:
        return self.root / (meeting + AUDIO)

    def words(self, meeting: str) -> Path:
        return self.root / (meeting + WORDS)

    def files(self) -> set[str]:
        """Their names. Path objects would take several times as long."""
        return set(os.listdir(self.root)) if self.root.is_dir() else set()  # noqa: PTH208

    @contextmanager
    def locked(self, create: bool = False) -> Iterator[None]:
        """For work on the files beside the database. It keeps out other threads and processes, and is not reentrant."""
        check_may_wait()
        if create:
            self.create()
        with ExitStack() as stack:
            if self.root.is_dir():
                stack.callback(os.close, descriptor := os.open(self.root, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield

    def create(self) -> None:
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.mkdir(mode=0o700, exist_ok=True)

    def set_aside(self) -> None:
        with suppress(OSError):
            if not self.reserve.exists() and shutil.disk_usage(self.data).free >= RESERVE_BYTES:
                self.reserve.touch(mode=0o600)
                self.reserve.write_bytes(bytes(RESERVE_BYTES))

    def remove_files(self, meeting: str) -> None:
        self.audio(meeting).unlink(missing_ok=True)
        self.words(meeting).unlink(missing_ok=True)

    def remove_drafts(self) -> None:
        """The copies of audio and words that a kill in the middle of a rewrite leaves."""
        remove_drafts(self.root)
        for draft in self.root.glob("*.new"):  # As the first release named them.
            draft.unlink(missing_ok=True)
