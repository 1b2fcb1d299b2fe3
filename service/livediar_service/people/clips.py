"""Reads enrolment clips, and writes one for the way to the daemon."""

import wave
from collections.abc import Iterable
from contextlib import closing
from io import BytesIO

import numpy as np

from livediar.audio import RATE, Samples
from livediar.audio.convert import to_s16le
from livediar.audio.decode import Recording, stream_audio
from livediar.errors import LivediarError

LONGEST_MINUTES = 10


def read_clips(recordings: Iterable[Recording]) -> Samples:
    """One after the other. Decoding stops at the limit, so hours of audio are refused at once."""
    blocks: list[Samples] = []
    room = LONGEST_MINUTES * 60 * RATE
    for recording in recordings:
        with closing(stream_audio(recording)) as stream:
            for samples in stream:
                blocks.append(samples)
                if (room := room - len(samples)) < 0:
                    raise LivediarError(f"that is over {LONGEST_MINUTES} minutes of audio; 15 s of one voice is enough")
    return np.concatenate(blocks)


def as_wav(samples: Samples) -> bytes:
    with wave.open(file := BytesIO(), "wb") as writer:
        writer.setparams((1, 2, RATE, len(samples), "NONE", ""))
        writer.writeframes(to_s16le(samples))
    return file.getvalue()
