"""One speaker's side of a recording, at the recording's own rate and with its channels."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from livediar.audio import Floats
from livediar.audio.container import Recording, choose_tracks, opened
from livediar.audio.decode import float_frames, mean_of, stream_tracks
from livediar.errors import InvalidValueError
from livediar.turns import Turn

FADE = 0.01
"""Seconds over which each cut fades, so that it does not click."""

_ENCODERS = {
    ".wav": ("wav", "pcm_s16le"),
    ".flac": ("flac", "flac"),
    ".opus": ("ogg", "libopus"),
    ".ogg": ("ogg", "libopus"),
    ".mp3": ("mp3", "libmp3lame"),
    ".m4a": ("ipod", "aac"),
}


def check_ending(out: Path) -> None:
    if out.suffix.lower() not in _ENCODERS:
        raise InvalidValueError(f"cannot write {out}: its name must end in one of {', '.join(_ENCODERS)}")


def extract(
    recording: Recording,
    spans: Sequence[Turn],
    out: BinaryIO,
    ending: str,
    keep_gaps: bool = False,
    track: int | None = None,
) -> float:
    """Write the spans one after the other, or in their places with silence between. Returns the seconds written."""
    kind, codec = _ENCODERS[ending.lower()]
    with opened(recording) as source:
        first = next(iter(choose_tracks(source.container, track).values())).codec_context
        rate, channels = first.rate, first.layout.nb_channels
        layout = {1: "mono", 2: "stereo"}.get(channels) or first.layout.name

    def converted(frames: Iterable[av.AudioFrame]) -> Iterator[Floats]:
        return (block for _, block in float_frames(frames, layout=layout, rate=rate))

    written = 0
    with av.open(out, "w", format=kind) as container:
        rates = av.Codec(codec, "w").audio_rates or [rate]
        is_lossless = kind in ("wav", "flac")
        encoder = container.add_stream(
            codec, rate if rate in rates else 48_000, layout=layout if is_lossless or channels < 3 else "stereo"
        )
        assert isinstance(encoder, av.AudioStream)
        for block in _kept(map(mean_of, stream_tracks(recording, converted, track)), rate, spans, keep_gaps):
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format="flt", layout=layout)
            frame.sample_rate, frame.pts = rate, written
            written += len(block)
            container.mux(encoder.encode(frame))
        container.mux(encoder.encode(None))
    if not written:
        raise InvalidValueError("the speaker has no turn within the recording")
    return written / rate


def _kept(blocks: Iterable[Floats], rate: int, spans: Sequence[Turn], keep_gaps: bool) -> Iterator[Floats]:
    edges = [(round(span.start * rate), round(span.end * rate)) for span in spans]
    index = position = 0
    for block in blocks:
        gain = np.zeros(len(block), np.float32)
        while index < len(edges) and edges[index][0] < position + len(block):
            start, end = edges[index]
            at = np.arange(max(start, position), min(end, position + len(block)))
            gain[at - position] = np.minimum(np.minimum(at - start + 1, end - at) / (FADE * rate), 1)
            if end > position + len(block):
                break
            index += 1
        position += len(block)
        if keep_gaps or gain.any():
            yield (block * gain[:, None])[slice(None) if keep_gaps else gain > 0]
