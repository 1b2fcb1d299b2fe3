"""Changes to who is enrolled, carried through to the meeting log. The routes and the commands both make them here."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from threading import Event

from livediar import roster
from livediar.audio.source import Source
from livediar.errors import StorageError
from livediar.people.registry import People
from livediar.schemas.people import Damaged, Enrolled, Person, PersonInLog
from livediar_service.meetings.service import MeetingService


class PeopleService:
    """Its methods block, and mirror those of `Client.people`. A meeting log that is in trouble stops none of them."""

    def __init__(self, people: People, log: MeetingService) -> None:
        self._people, self._log = people, log

    def all(self) -> list[Person]:
        return [Person(**asdict(person)) for person in self._people]

    def damaged(self) -> list[Damaged]:
        return [Damaged(id=damage.id, problem=damage.problem) for damage in self._people.damaged()]

    def find(self, who: str) -> PersonInLog:
        person = self._people.find(who)
        return _in_log(person, lambda: self._log.meetings_of(person.id, person.name))

    def enrol(
        self,
        name: str,
        recording: Source,
        *,
        rate: int | None = None,
        ignored: bool | None = None,
        cancelled: Event | None = None,
    ) -> Enrolled:
        """Meetings in which that name was typed become this person's."""
        person = self._people.enrol(name, recording, rate=rate, ignored=ignored, cancelled=cancelled)
        _in_log(person, lambda: self._log.tie_person(person.id, person.name))
        other = self._people.lookalike(person)
        return Enrolled(**asdict(person), sounds_like=other.name if other else None)

    def rename(self, who: str, name: str) -> PersonInLog:
        before = self._people.find(who)
        person = self._people.rename(before, name)
        return _in_log(person, lambda: self._log.rename_person(person.id, before.name, person.name))

    def ignore(self, who: str, ignored: bool = True) -> PersonInLog:
        return self.find(self._people.ignore(who, ignored).id)

    def take_back(self, who: str) -> Person:
        return Person(**asdict(self._people.take_back(who)))

    def reset(self, who: str) -> Person:
        return Person(**asdict(self._people.reset(who)))

    def forget(self, who: str, *, erase_name: bool = False) -> PersonInLog:
        person = self._people.find(who)
        in_log = partial(_in_log, person, partial(self._log.forget_person, person.id, person.name, erase_name))
        # The log comes first, so that whoever kills this halfway can run it again.
        outcome = in_log()
        self._people.forget(person)
        # The clips have made room on a full disk.
        return in_log() if outcome.problem else outcome


def _in_log(person: roster.Person, count_meetings: Callable[[], int]) -> PersonInLog:
    try:
        return PersonInLog(**asdict(person), meetings=count_meetings())
    except StorageError as error:
        return PersonInLog(**asdict(person), meetings=0, problem=str(error))
