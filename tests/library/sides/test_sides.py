"""One party on each channel."""

import io

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import livediar
from channels import through_a_room
from diarising import checked, timeline_of
from livediar.audio import RATE
from livediar.latency import FILE_LATENCY
from livediar.sides.crosstalk import CrosstalkGate
from livediar.sides.diarizer import SidesDiarizer
from livediar.sides.parties import find_parties
from livediar.transcripts.scoring import score

SECONDS = 28


@pytest.fixture(scope="module")
def call(conversation, reference):
    """The first voice is near and the other two are far; the far side begins early, so they overlap."""
    near, far = np.zeros((2, (SECONDS + 1) * RATE))
    turns = []
    for turn in (turn for turn in reference if turn.end < SECONDS):
        side, early = (near, 0) if turn.speaker == reference[0].speaker else (far, 1)
        first, last = round(turn.start * RATE), round(turn.end * RATE)
        side[first - early * RATE : last - early * RATE] = conversation[first:last]
        turns.append(type(turn)(turn.speaker, turn.start - early, turn.end - early))
    return near, far, turns


def stereo(*channels):
    sound = np.column_stack(channels)
    return (sound + np.random.default_rng(0).normal(0, 1e-4, sound.shape)).astype(np.float32)


def room(sound, gain_db, delay=0.003):
    return through_a_room(sound, np.random.default_rng(round(-gain_db)), gain_db, delay)


APART = {
    "a call": lambda a, b: stereo(a, b),
    "one side 20 dB lower": lambda a, b: stereo(a, b / 10),
    "two microphones": lambda a, b: stereo(a + room(b, -15), b + room(a, -16)),
    "a loudspeaker's echo": lambda a, b: stereo(a + room(b, -4, 0.15), b),
    "their mix beside them": lambda a, b: stereo(a + b, a, b),
    "beside a dead channel": lambda a, b: stereo(a, 0 * a, b),
}
TOGETHER = {
    "mono twice": lambda a, b: stereo(a + b, a + b),
    "a dead channel": lambda a, b: stereo(a + b, 0 * a),
    "a room": lambda a, b: stereo(room(a, 0) + room(b, -6), room(a, -7) + room(b, -1)),
    "a voice in the middle": lambda a, b: stereo(np.r_[a, a + b], np.r_[b, a + b]),
}


@pytest.mark.parametrize("kind", TOGETHER)
def test_a_picture_of_one_room_is_mixed(call, kind):
    assert find_parties([TOGETHER[kind](*call[:2])]) is None


@pytest.mark.parametrize("kind", APART)
def test_parties_are_heard_apart_and_crosstalk_is_not_counted(call, pretrained, kind):
    events = []
    result = livediar.diarize(APART[kind](*call[:2]), rate=RATE, models=pretrained, on_event=events.append)
    found = score(call[2], result.turns)
    assert (len(result.speakers), found.false_alarm < 5, found.der < 12) == (3, True, True)
    changes = [event.to for event in checked(events, FILE_LATENCY) if event.type == "speaker_change"]
    assert changes[:2] == ["S1", "S2"]
    assert all(speaker.vector is not None for speaker in result.speakers)


def test_a_file_by_channel_by_number_and_with_a_known_count(call, builtin):
    soundfile.write(file := io.BytesIO(), stereo(*call[:2])[: 13 * RATE], RATE, format="WAV")

    def turns(**options):
        return livediar.diarize(file, models=builtin, **options).turns

    apart = turns()
    assert apart == turns(channels="split") == turns(speakers=2) != turns(channels="mix")
    assert turns(channels=2)[0].start == pytest.approx(next(t.start for t in apart if t.speaker == "S2"), abs=0.1)
    assert {turn.speaker for turn in turns(speakers=1)} == {"S1"}
    for channels, cause in ((3, "no channel 3, but only 2"), (0, "from 1"), ("left", "auto, mix, split")):
        with pytest.raises(livediar.LivediarError, match=cause):
            turns(channels=channels)


@settings(max_examples=4)
@given(st.lists(st.integers(0, 13 * RATE), max_size=6), st.integers(RATE, 12 * RATE))
def test_events_keep_their_promises_however_the_audio_is_cut(call, builtin, cuts, gap_at):
    sound = APART["a loudspeaker's echo"](*call[:2])[: 13 * RATE]

    def events(cuts):
        diarizer = SidesDiarizer([livediar.Diarizer(builtin) for _ in range(2)], CrosstalkGate.playback())
        before, after = (np.split(part, sorted(cuts)) for part in np.split(sound, [gap_at]))
        found = [event for block in before for event in diarizer.push(block)] + diarizer.skip(RATE)
        return found + [event for block in after for event in diarizer.push(block)] + diarizer.flush()

    whole = checked(events([]))
    assert events(cuts) == whole
    assert [event.seconds for event in whole if event.type == "gap"] == [1]
    assert timeline_of(whole).turns()[-1].end > 12
