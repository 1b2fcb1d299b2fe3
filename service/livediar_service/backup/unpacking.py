"""Restores a backup. All of it is unpacked and checked beside the data, before any takes its place."""

import shutil
import zlib
from contextlib import closing
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from livediar.errors import InvalidValueError, StorageError
from livediar.people.store import Store
from livediar.schemas.backup import Contents
from livediar_service.backup.packing import CONTENTS, LOG, MEMBER
from livediar_service.meetings.service import MeetingService
from livediar_service.meetings.store.database import Database, connect
from livediar_service.meetings.store.folder import AUDIO, WORDS

_UNPACKED = ".restoring"
_BEGUN = "begun"
"""A file there, once the people are being moved. It lets the same restore be run again after a kill."""


def restore(file: BinaryIO, log: MeetingService) -> Contents:
    people, unpacked = Store(log.folder.data / "people"), MeetingService(log.folder.data / _UNPACKED)
    begun = unpacked.folder.data / _BEGUN
    try:
        with ZipFile(file) as archive:
            contents = _contents(archive)
            own = {name.split("/")[1] for name in archive.namelist() if name.startswith("people/")}
            with people.changing(create=True):
                with log.opened() as db:
                    _check_empty(db, set(people.ids()) - (own if begun.exists() else set()), log.folder.data)
                try:
                    _unpack(archive, unpacked)
                    _move_in(unpacked, log, people.folder)
                    begun.unlink()
                finally:
                    _clear(unpacked.folder.data)
    except (BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, RuntimeError, ValidationError):
        raise InvalidValueError(
            "that is not a backup made by `livediar backup`, or it is damaged or cut short"
        ) from None
    log.announce("added")
    return contents


def _contents(archive: ZipFile) -> Contents:
    with archive.open(CONTENTS) as file:
        contents = Contents.model_validate_json(file.read(10_000))
    if contents.format > Contents.model_fields["format"].default:
        raise InvalidValueError("that backup is from a newer livediar: upgrade this one")
    if LOG not in archive.namelist():
        raise BadZipFile
    return contents


def _check_empty(db: Database, people: set[str], data: Path) -> None:
    [(meetings,)] = db.execute("SELECT count(*) FROM meetings WHERE state != 'forming'")
    if people or meetings:
        raise InvalidValueError(
            f"{data} already holds people ({len(people)}) or meetings ({meetings}), and a restore overwrites nothing; "
            "restore into another data_dir, or delete them first"
        )


def _unpack(archive: ZipFile, unpacked: MeetingService) -> None:
    folder, members = unpacked.folder.data, [one for one in archive.infolist() if MEMBER.fullmatch(one.filename)]
    _clear(folder)
    unpacked.folder.create()
    if (size := sum(member.file_size for member in members)) > shutil.disk_usage(folder).free:
        raise StorageError(f"the backup needs {size / 1e6:.0f} MB, which {folder.parent} does not have")
    for member in members:
        path = folder / member.filename
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        with archive.open(member) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    unpacked.check()
    unpacked.recover()
    unpacked.recordings.close()


def _move_in(unpacked: MeetingService, log: MeetingService, people: Path) -> None:
    """The log goes last, in one transaction, which a daemon's readers see whole."""
    with log.folder.locked(create=True), log.alone(), log.opened(create=True) as db:
        _check_empty(db, set(), log.folder.data)
        (unpacked.folder.data / _BEGUN).touch()
        for path in unpacked.folder.root.iterdir():
            if path.name.endswith((AUDIO, WORDS)):
                shutil.move(path, log.folder.root / path.name)
        for path in unpacked.folder.data.glob("people/*"):
            if not (people / path.name).exists():
                shutil.move(path, people / path.name)
        with closing(connect(unpacked.folder)) as source:
            source.execute("DELETE FROM outbox")  # The machine that made the backup delivers those.
            source.backup(db)
    log.folder.set_aside()


def _clear(folder: Path) -> None:
    for part in ("meetings", "people"):
        shutil.rmtree(folder / part, ignore_errors=True)
    if not (folder / _BEGUN).exists():
        shutil.rmtree(folder, ignore_errors=True)
