import av
import numpy as np
import pytest
import soundfile

from livediar.audio.decode import read_audio
from livediar.transcripts import extract as sides
from livediar.transcripts.rttm import format_rttm
from livediar.turns import Turn, side_of

TURNS = [Turn("Ada B", 0, 1), Turn("Ada B", 1.25, 2), Turn("Bo", 1.75, 3), Turn("Ada B", 3, 3.5)]


def extract(recording, spans, out, keep_gaps=False):
    with out.open("wb") as file:
        return sides.extract(recording, [(spans, file)], out.suffix, keep_gaps)[0]


@pytest.fixture
def recording(tmp_path):
    noise = np.random.default_rng(0).integers(-9000, 9000, (4 * 44_100, 2), np.int16)
    soundfile.write(tmp_path / "call.wav", noise, 44_100)
    return tmp_path / "call.wav"


def test_margins_and_short_pauses_are_kept_but_never_reach_into_another_voice():
    assert side_of("Ada B", TURNS) == [Turn("Ada B", 0, 2), Turn("Ada B", 3, 3.6)]
    assert side_of("Ada B", TURNS, with_overlap=False) == [Turn("Ada B", 0, 1.75), Turn("Ada B", 3, 3.6)]


def test_the_samples_are_the_recordings_own(recording, tmp_path):
    spans = [Turn("", 0.5, 1), Turn("", 3, 3.5)]
    original, rate = soundfile.read(recording)
    assert extract(recording, spans, tmp_path / "side.wav") == 1
    side, _ = soundfile.read(tmp_path / "side.wav")
    assert np.array_equal(side[23_000:43_000], original[3 * rate + 950 :][:20_000])
    assert np.abs(side[22_040:22_060]).max() < 0.01
    assert extract(recording, spans, tmp_path / "side.wav", keep_gaps=True) == 4
    side, _ = soundfile.read(tmp_path / "side.wav")
    assert np.array_equal(side[23_000:43_000], original[23_000:43_000])
    assert not side[rate : 3 * rate].any()


@pytest.mark.parametrize("channels", [1, 6])
@pytest.mark.parametrize("ending", [".wav", ".flac", ".opus", ".MP3", ".m4a"])
def test_each_format(tmp_path, ending, channels):
    soundfile.write(tmp_path / "in.wav", np.sin(np.arange(88_200) / 9)[:, None].repeat(channels, 1) / 4, 44_100)
    extract(tmp_path / "in.wav", [Turn("", 0.5, 1.5)], out := tmp_path / f"side{ending}")
    assert len(read_audio(out)) == pytest.approx(16_000, abs=800)
    with av.open(out) as container:
        written = container.streams.audio[0].codec_context.layout.nb_channels
    assert written == (channels if ending in (".wav", ".flac") else min(channels, 2))


def test_the_command(livediar, recording, tmp_path):
    (rttm := tmp_path / "call.rttm").write_text(format_rttm("call", TURNS))
    (tmp_path / "call.Bo.wav").write_text("mine")
    assert livediar("extract", recording, "--rttm", rttm, cwd=tmp_path).stdout.splitlines() == [
        "call.Ada_B.wav: Ada_B, 0:03",
        "call.Bo-2.wav: Bo, 0:01",
    ]
    assert "no speaker 'Cy'; it has Ada_B, Bo" in livediar("extract", recording, "--rttm", rttm, "-s", "Cy").stderr
    assert "the recording itself" in livediar("extract", recording, "-s", "ada b", "-o", recording).stderr


def test_another_recordings_turns_are_refused(livediar, recording, tmp_path):
    (rttm := tmp_path / "other.rttm").write_text(format_rttm("other", TURNS))
    assert "no turns for the recording call, but for other" in livediar("extract", recording, "--rttm", rttm).stderr
    assert livediar("extract", recording, "--rttm", rttm, "--force", cwd=tmp_path).returncode == 0


def test_the_command_diarises_when_it_is_given_no_turns(livediar, conversation, tmp_path):
    soundfile.write(tmp_path / "one.wav", conversation[: int(7.7 * 16_000)], 16_000)
    livediar("extract", tmp_path / "one.wav", "--models", "builtin", "--speakers", "1", "--out", tmp_path / "sides")
    [side] = (tmp_path / "sides").iterdir()
    assert 5.5 < soundfile.info(side).duration < 7.2
