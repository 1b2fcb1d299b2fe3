"""The user's corrections, which no later event undoes, and deletions, which leave nothing."""

import stat

import pytest

from livediar.errors import LivediarError
from livediar.events import Move, SpeakerMerged, SpeakerNamed, SpeechReassigned
from meeting_logs import end, revision, shuffle_rows, start, traceless


def named(speaker, name, person=None):
    return SpeakerNamed(time=30, heard=30, speaker=speaker, name=name, person=person)


def merged(duplicate, into):
    return SpeakerMerged(time=30, heard=30, from_=duplicate, into=into)


@pytest.fixture
def room(room):
    room.talk("S1", 0, 10)
    room.talk("S2", 10, 20)
    room.talk("S3", 20, 30)
    return room


def test_a_typed_name_beats_recognition_and_survives_a_merge(room):
    room.edit("rename", speaker="s1", name=" Zoë ")
    room.take(named("S1", "Ada"), start("S1", 30), end("S1", 31), merged("S1", "S3"), named("S3", None))
    assert room.turns() == [("Zoë", 0, 10), ("S2", 10, 20), ("Zoë", 20, 31)]


def test_merged_speakers_stay_merged(room):
    room.edit("merge", speaker="S2", into="S1")
    room.take(revision(0, 30, ("S1", 0, 8), ("S2", 9, 20), ("S3", 20, 30)), start("S2", 31), end("S2", 32))
    assert room.turns() == [("S1", 0, 8), ("S1", 9, 20), ("S3", 20, 30), ("S1", 31, 32)]
    room.take(merged("S1", "S2"), merged("S3", "S2"))
    assert room.turns() == [("S1", 0, 8), ("S1", 9, 30), ("S1", 31, 32)]


def test_a_name_that_another_has_merges_the_two(room):
    room.edit("rename", speaker="S1", name="Zoë")
    room.edit("rename", speaker="S3", name="ZOE\u0308")
    assert [(one.name, one.talk_time) for one in room.meetings()[0].speakers] == [("Zoë", 20), (None, 10)]


def test_a_given_turn_stays_given(room):
    room.edit("give", speaker="S2", start=12, to="Guest")
    room.edit("give", speaker="S3", start=25, end=27, to="S1")
    room.take(revision(0, 30, ("S1", 0, 5), ("S2", 5, 22), ("S3", 22, 30)), merged("S3", "S1"))
    assert room.turns() == [
        ("S1", 0, 5),
        ("S2", 5, 10),
        ("Guest", 10, 20),
        ("S2", 20, 22),
        ("S3", 22, 25),
        ("S1", 25, 27),
        ("S3", 27, 30),
    ]


def test_a_last_pass_gives_way_to_corrections(room):
    room.talk("S4", 30, 40)
    room.edit("give", speaker="S1", start=2, end=4, to="S2")
    room.edit("merge", speaker="S4", into="S3")
    moves = [Move(from_=speaker, to="S5", start=0, end=35) for speaker in ("S2", "S3", "S4")]
    room.take(SpeechReassigned(time=99, heard=99, moves=moves), named("S5", "Eve"))
    assert room.turns() == [("S1", 0, 2), ("S2", 2, 4), ("S1", 4, 10), ("Eve", 10, 20), ("S3", 20, 40)]


def test_a_typed_name_is_tied_to_the_person_who_bears_it(room):
    room.edit("rename", speaker="S1", name="zoë")
    assert room.log.meetings_of("p1", "Zoë") == room.log.tie_person("p1", "Zoë") == 1
    room.edit("rename", speaker="S2", name="Bo")
    assert (room.log.rename_person("p1", "", "Zoë M."), room.log.rename_person("p2", "BO", "Bob")) == (1, 1)
    room.edit("rename", speaker="S3", name="Tpyo")
    room.log.name_live_speaker("room", "S3", "p3", "Typo")
    people = {speaker.name: speaker.person for speaker in room.meetings()[0].speakers}
    assert people == {"Zoë M.": "p1", "Bob": "p2", "Typo": "p3"}


def test_an_erased_span_stays_empty_and_the_future_is_not_erased(room):
    room.take(start("S1", 30), heard=35)
    room.edit("erase", start=15, end=9999)
    room.take(end("S1", 40), revision(0, 38, ("S1", 0, 38)))
    assert room.turns() == [("S1", 0, 15), ("S1", 35, 40)]


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("rename", {"speaker": "S9", "name": "x"}, "no speaker 'S9'; it has S1, S2, S3"),
        ("rename", {"speaker": "S1", "name": "x" * 201}, "name: .* at most 200"),
        ("merge", {"speaker": "S1", "into": "s1"}, "with itself"),
        ("give", {"speaker": "S1", "start": 10, "to": "New"}, "S1 is not speaking at 10 s"),
        ("erase", {"start": 5, "end": 2}, "must come after the start"),
        ("erase", {"start": 0, "end": float("nan")}, "end: "),
        ("erase", {"start": 40, "end": 50}, "only lasted 30 s"),
        ("rename", {"speaker": "S1", "name": "two\nlines"}, "must be one line"),
        ("give", {"speaker": "S1", "start": 1, "to": "S9"}, "id of an unnamed speaker"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(room, kind, fields, cause):
    before = room.turns()
    with pytest.raises(LivediarError, match=cause):
        room.edit(kind, **fields)
    assert room.turns() == before


def test_filters(room):
    room.take(named("S1", "Zoë", "p1"))
    room.new_run("hall")
    room.origin += 3 * 86_400
    room.talk("S1", 0, 20, name="Bo")
    day = room.wall_at(0).astimezone().date().isoformat()
    cases = [
        ({"stream": "hall"}, ["hall"]),
        ({"person": "zoe\u0308"}, ["room"]),
        ({"person": "p1"}, ["room"]),
        ({"person": "' OR 1 --"}, []),
        ({"since": day, "until": day}, ["hall"]),
        ({"until": room.wall_at(-1).isoformat()}, ["room"]),
        ({"limit": 1, "offset": 1}, ["room"]),
    ]
    assert [(terms, [entry.stream for entry in room.meetings(**terms)]) for terms, _ in cases] == cases
    with pytest.raises(LivediarError, match="since: '01/02/2027' is not a date such as 2027-01-31"):
        room.meetings(since="01/02/2027")


def test_a_stream_that_has_not_yet_heard_of_it_cannot_name_someone_forgotten(room):
    room.log.forget_person("p1", "Bartholomew", erase_name=True)
    room.take(named("S1", "Bartholomew", "p1"))
    room.talk("S4", 30, 40, "Bartholomew", "p1")
    room.end_run()
    assert room.turns() == [("S1", 0, 10), ("S2", 10, 20), ("S3", 20, 30), ("S4", 30, 40)]
    assert b"Bartholomew" not in room.bytes_on_disk()


def test_someone_whose_forgetting_was_cut_short_is_named_again_after_an_enrolment(room):
    room.log.forget_person("p1", "Ada", erase_name=True)
    room.log.tie_person("p1", "Ada")
    room.take(named("S1", "Ada", "p1"))
    assert room.turns()[0] == ("Ada", 0, 10)


def test_a_person_is_renamed_and_kept_or_erased(room):
    room.take(named("S1", "Ada", "p1"), named("S2", "Bartholomew", "p2"))
    room.log.stop()
    assert room.log.rename_person("p1", "Ada", "Ada L.") == 1
    assert room.log.forget_person("p1", "Ada L.", erase_name=False) == 1
    assert b"Bartholomew" in room.bytes_on_disk()
    assert room.log.forget_person("p2", "Bartholomew", erase_name=True) == 1
    room.take(named("S1", None), named("S2", None))
    assert room.turns() == [("Ada L.", 0, 10), ("S2", 10, 20), ("S3", 20, 30)]
    assert b"Bartholomew" not in room.bytes_on_disk()


def test_someone_who_spoke_only_in_an_erased_span_leaves_no_name(room):
    room.take(named("S2", "Bartholomew"))
    room.edit("erase", start=9, end=21)
    assert b"Bartholomew" not in room.bytes_on_disk()


def test_deleted_meetings_leave_no_trace_however_their_rows_moved(room):
    doomed = shuffle_rows(room)
    room.log.delete(*doomed.values())
    assert traceless(room.bytes_on_disk()) == [set(doomed)] * 2


def test_deleting_the_open_meeting_stops_it(room):
    room.log.delete("last")
    room.take(revision(0, 30, ("S1", 0, 30)))
    assert (room.meetings(), room.announced()[-1], room.log.problem) == ([], ("meeting_end", 30), None)


def test_only_the_owner_can_read_the_log(room):
    room.log.settle()
    root = room.log.folder.root
    assert {stat.S_IMODE(path.stat().st_mode) for path in root.iterdir()} == {0o600}
    assert stat.S_IMODE(root.stat().st_mode) == 0o700
