"""/v1/audio."""

import json
from datetime import UTC, datetime

import jsonschema
import numpy as np
import pytest
import soundfile
import soxr

from daemons import of_type, timeline_of, wait_for
from livediar.audio.convert import to_s16le
from livediar.protocol import json_schema, parse_server_message

STAMPS = {"stream", "wall", "seq"}
DAEMONS_OWN = {"meeting_start", "meeting_end", "stream_end"}


def test_events_equal_those_of_diarize(daemon, livediar, conversation, tmp_path):
    """Stereo at 44.1 kHz, cut inside frames, and far faster than real time."""
    sound = soxr.resample(conversation[: 25 * 16000], 16000, 44100)
    data = to_s16le(np.outer(sound, [0.8, -0.5]).ravel())
    soundfile.write(tmp_path / "talk.wav", np.frombuffer(data, "<i2").reshape(-1, 2), 44100)
    options = "--out", tmp_path, "--models", "builtin", "--latency", 1
    assert livediar("diarize", tmp_path / "talk.wav", *options).returncode == 0
    offline = [json.loads(line) for line in (tmp_path / "talk.events.jsonl").read_text().splitlines()]

    began = datetime.now(UTC)
    with daemon.audio("same", rate=44100, channels=2, encoding="s16le") as socket:
        for start in range(0, len(data), 300_001):
            socket.websocket.send(data[start : start + 300_001])
        live = socket.end()

    assert len(of_type(offline, "speaker_start")) >= 3
    assert offline == [
        {key: value for key, value in event.items() if key not in STAMPS}
        for event in live
        if event["type"] not in DAEMONS_OWN
    ]
    assert (live[-1]["type"], live[-1]["heard"], socket.websocket.close_code) == ("stream_end", 25, 1000)
    assert [event["seq"] for event in live] == list(range(live[0]["seq"], live[-1]["seq"] + 1))
    origins = [datetime.fromisoformat(event["wall"]).timestamp() - event["time"] for event in live]
    assert max(origins) - min(origins) < 0.05
    assert began.timestamp() <= origins[0] <= datetime.now(UTC).timestamp()


def test_everything_sent_fits_the_schema_and_the_client(daemon, conversation):
    validator = jsonschema.Draft202012Validator(json_schema())
    with daemon.events(since="old:1") as subscriber:
        subscriber.websocket.send("hello?")
        daemon.push(conversation[: 20 * 16000], "schema")
        subscriber.until("stream_end")
    assert {"hello", "missed", "error", "status", "speaker_change", "revision", "meeting_start"} <= {
        event["type"] for event in subscriber.seen
    }
    for event in subscriber.seen:
        validator.validate(event)
        assert json.loads(parse_server_message(json.dumps(event)).model_dump_json()) == event


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"rate": None}, "rate"),
        ({"channels": None}, "channels"),
        ({"encoding": None}, "encoding"),
        ({"encoding": "mp3"}, "s16le"),
        ({"rate": "fast"}, "rate"),
        ({"rate": 1}, "sample rate"),
        ({"channels": 10**9}, "channels"),
        ({"stream": "../up"}, "stream name"),
        ({"stream": "x" * 65}, "64 characters"),
    ],
)
def test_a_bad_declaration_is_refused(daemon, query, cause):
    with daemon.audio(**{"stream": "refused"} | query) as socket:
        [error] = socket.until_closed()
    assert (error["type"], error["code"], socket.websocket.close_code) == ("error", "bad_request", 1008)
    assert cause in error["message"]
    assert not daemon.status("refused")


def test_bad_messages_and_nan_are_answered_and_the_stream_goes_on(daemon, mid_turn):
    with daemon.audio("mistakes") as socket:
        for text in ("{", "[]", '{"type": "stop"}', "x" * 5000):
            socket.websocket.send(text)
            assert socket.next()["code"] == "bad_message"
        socket.send(np.full(32000, np.nan))
        assert "NaN" in socket.until("error", code="bad_audio")["message"]
        socket.send(mid_turn)
        events = socket.end()
    assert sum(gap["seconds"] for gap in of_type(events, "gap")) == 2
    assert of_type(events, "speaker_start")[0]["time"] == pytest.approx(3, abs=0.5)
    assert events[-1]["heard"] == 6


def test_one_writer_and_one_who_comes_back_keeps_the_speakers(daemon, conversation):
    with daemon.events(stream="room") as subscriber:
        with daemon.audio("room") as first:
            first.send(conversation[: 12 * 16000])
            first.until("speaker_start")
            with daemon.audio("room") as second:
                assert second.until_closed()[0]["code"] == "busy"
            wait_for(lambda: daemon.status("room")["heard"] == 12)
        subscriber.until("status", state="disconnected")
        wait_for(lambda: not daemon.status("room")["speaking"])
        daemon.push(conversation[35 * 16000 : 42 * 16000], "room")
        assert subscriber.until("stream_end")["heard"] == 19
    turns = timeline_of(subscriber.seen).turns()
    nora, tom, tom_again = (
        max((turn for turn in turns if start < turn.end <= end), key=lambda turn: turn.duration).speaker
        for start, end in ((0, 7.8), (8.5, 12), (12, 19))
    )
    assert nora != tom == tom_again
    assert daemon.push(conversation[:16000], "room")[-1]["heard"] == 1


def test_a_speaker_can_be_labelled(daemon, mid_turn):
    name = '<b>Zoë "Z"</b>'
    with daemon.audio('salle "à" manger') as socket:
        socket.send(mid_turn)
        speaker = socket.until("speaker_start")["speaker"]
        path = "/v1/streams/salle%20%22%C3%A0%22%20manger/speakers/{}/label"
        daemon.request("POST", path.format(speaker), {"name": name})
        assert socket.until("speaker_named")["name"] == name
        assert daemon.status('salle "à" manger')["speaking"][0]["name"] == name
        for who, body in [("S99", b'{"name": "Ada"}'), (speaker, b'{"name": " "}'), (speaker, b"\xff")]:
            status, text = daemon.fetch(path.format(who), "POST", daemon.endpoint.headers, body)
            assert (status, list(json.loads(text))) == (404 if who == "S99" else 400, ["error"])
        assert socket.end()[-1]["type"] == "stream_end"


def test_paused_audio_is_thrown_away_and_time_stays_true(daemon, mid_turn):
    with daemon.audio("private") as socket:
        socket.send(mid_turn)
        wait_for(lambda: daemon.status("private").get("heard") == 4)
        daemon.request("POST", "/v1/streams/private/pause")
        socket.until("speaker_end")
        socket.send(mid_turn)
        socket.websocket.send("answered once the audio has been taken")
        socket.until("error")
        daemon.request("POST", "/v1/streams/private/resume")
        socket.send(mid_turn)
        events = socket.end()
    assert [(gap["time"], gap["seconds"], gap["reason"]) for gap in of_type(events, "gap")] == [(4, 4, "paused")]
    assert not [turn for turn in timeline_of(events).turns() if turn.end > 4 and turn.start < 8]
    assert events[-1]["heard"] == 12


def test_a_writer_that_leaves_without_reading_loses_no_audio(daemon, conversation):
    with daemon.events(stream="hasty") as subscriber:
        with daemon.audio("hasty") as socket:
            socket.send(conversation[: 20 * 16000], block=20 * 16000)
            socket.websocket.send('{"type": "end"}')
        wait_for(lambda: daemon.status("hasty").get("state") != "listening")
        assert daemon.status("hasty").get("state") != "disconnected"
        assert subscriber.until("stream_end")["heard"] == 20


def test_live_audio_that_the_network_held_up_is_no_overload(daemon, conversation):
    with daemon.audio("wireless", live="true") as socket:
        socket.send(conversation[: 5 * 16000], block=1280)
        events = socket.end()
    assert (of_type(events, "gap"), events[-1]["heard"]) == ([], 5)
    assert not any(status["behind"] for status in of_type(events, "status"))
