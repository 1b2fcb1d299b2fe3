"""A backup is whole, and a restore overwrites nothing."""

import io
import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from livediar.audio import RATE
from livediar.client import Client
from livediar.errors import InvalidValueError, LivediarError
from livediar.people.registry import People
from livediar_service.backup import unpacking
from livediar_service.backup.packing import LOG, pack
from livediar_service.config.settings import Settings
from livediar_service.meetings.service import MeetingService
from livediar_service.meetings.store import changes
from livediar_service.meetings.store.meeting import Meeting
from livediar_service.people.service import PeopleService

RELEASED = Path(__file__).parent.parent / "released" / "a4726d9" / "data"


@pytest.fixture
def packed(tmp_path):
    return b"".join(pack(MeetingService(shutil.copytree(RELEASED, tmp_path / "old"))))


def test_from_a_running_daemon_into_another(start_daemon, livediar, conversation, tmp_path):
    shutil.copytree(RELEASED, os.environ["LIVEDIAR_DATA_DIR"], dirs_exist_ok=True)
    daemon, here, file = start_daemon("--record"), Client(), tmp_path / "all.zip"
    daemon.push(conversation[: 15 * RATE])
    with daemon.audio("open") as socket:
        socket.send(conversation[: 22 * RATE])
        socket.until("meeting_start")
        assert "2 people and 3 meetings" in livediar("backup", file).stdout
    assert (file.stat().st_mode & 0o777, "token" in ZipFile(file).namelist()) == (0o600, False)
    assert "--force" in livediar("backup", file).stderr

    other = start_daemon(env={"LIVEDIAR_DATA_DIR": tmp_path / "new"})
    there = Client(settings=Settings(data_dir=other.data_dir))
    other.push(conversation[: 3 * RATE])  # Its writer now has a log open, without a meeting.
    assert there.meetings.restore(file).meetings == 3
    assert there.people.all() == here.people.all()
    for meeting in there.meetings.list():
        assert (meeting.open, meeting.cut_short) == (False, meeting.stream == "open")
        if not meeting.cut_short:
            assert there.meetings.detail(meeting.id) == here.meetings.detail(meeting.id)
            assert there.meetings.audio(meeting.id) == here.meetings.audio(meeting.id)
    assert there.meetings.search("friday") == here.meetings.search("friday") != []
    other.push(conversation[: 15 * RATE])
    with pytest.raises(InvalidValueError, match=r"meetings \(4\)"):
        there.meetings.restore(file)


def test_people_who_were_forgotten_are_named_again_after_a_restore(packed, tmp_path):
    log, people = MeetingService(tmp_path / "new"), People(tmp_path / "new" / "people")
    unpacking.restore(io.BytesIO(packed), log)
    person = next(iter(people))
    for one in list(people):
        PeopleService(people, log).forget(one.id, erase_name=True)
    log.delete(*(meeting.id for meeting in log.list()))
    unpacking.restore(io.BytesIO(packed), log)
    last = log.summary("last")
    with log.opened() as db:
        changes.override_name(Meeting.find(db, last.id), last.speakers[0].id, ("Back", person.id))
    assert "Back" in [speaker.name for speaker in log.summary(last.id).speakers]


def with_member(packed, name, content):
    with ZipFile(io.BytesIO(packed)) as old, ZipFile(file := io.BytesIO(), "w") as new:
        for member, data in ({one: old.read(one) for one in old.namelist()} | {name: content}).items():
            new.writestr(member, data)
    return file.getvalue()


def test_a_bad_backup_restores_nothing(packed, tmp_path):
    log, middle = MeetingService(tmp_path / "new"), len(packed) // 2
    for bad, why in [
        (packed[:-100], "cut short"),
        (packed[:middle] + bytes(50) + packed[middle + 50 :], "damaged"),
        (with_member(packed, LOG, b"no log" * 1000), "not a database"),
        (with_member(packed, "livediar-backup.json", '{"format": 9, "people": 0, "meetings": 0}'), "newer"),
    ]:
        with pytest.raises(LivediarError, match=why):
            unpacking.restore(io.BytesIO(bad), log)
        assert [path for path in log.folder.data.rglob("*") if path.is_file()] == []
    unpacking.restore(io.BytesIO(with_member(packed, "people/../../stray", "x")), log)
    assert list(tmp_path.rglob("stray")) == []


def test_a_restore_that_broke_off_can_be_run_again(packed, tmp_path, monkeypatch):
    log = MeetingService(tmp_path / "new")
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(unpacking, "connect", None)  # It is called when the people have been moved.
        unpacking.restore(io.BytesIO(packed), log)
    assert log.list() == []
    unpacking.restore(io.BytesIO(packed), log)
    assert (len(log.list()), len(People(log.folder.data / "people").all())) == (1, 2)
    assert {path.name for path in log.folder.data.iterdir()} == {"people", "meetings", "reserve"}
