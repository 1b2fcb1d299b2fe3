"""One speaker's side of a recording, at the recording's own rate and with its channels."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast

import av
import numpy as np
from av.container import OutputContainer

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
    sides: Sequence[tuple[Sequence[Turn], BinaryIO]],
    ending: str,
    keep_gaps: bool = False,
    track: int | None = None,
) -> list[float]:
    """Write each side's spans to its file: one after the other, or in their places with silence between.

    One reading serves all. Returns the seconds written to each.
    """
    kind, codec = _ENCODERS[ending.lower()]
    with opened(recording) as source:
        first = next(iter(choose_tracks(source.container, track).values())).codec_context
        rate, channels = first.rate, first.layout.nb_channels
        layout = {1: "mono", 2: "stereo"}.get(channels) or first.layout.name
    rate_out = rate if rate in (av.Codec(codec, "w").audio_rates or [rate]) else 48_000
    layout_out = layout if kind in ("wav", "flac") or channels < 3 else "stereo"

    def converted(frames: Iterable[av.AudioFrame]) -> Iterator[Floats]:
        return (block for _, block in float_frames(frames, layout=layout, rate=rate))

    with ExitStack() as stack:
        writers = []
        for spans, file in sides:
            container = stack.enter_context(av.open(file, "w", format=kind))
            encoder = cast(av.AudioStream, container.add_stream(codec, rate_out, layout=layout_out))
            writers.append(_Side(encoder, rate, layout, spans, keep_gaps))
        for block in map(mean_of, stream_tracks(recording, converted, track)):
            for writer in writers:
                writer.take(block)
        return [writer.finish() for writer in writers]


class _Side:
    def __init__(self, encoder: av.AudioStream, rate: int, layout: str, spans: Sequence[Turn], keep_gaps: bool) -> None:
        self._encoder, self._rate, self._layout, self._keep_gaps = encoder, rate, layout, keep_gaps
        self._edges = deque((round(span.start * rate), round(span.end * rate)) for span in spans)
        self._position = self._written = 0

    def take(self, block: Floats) -> None:
        first, self._position = self._position, self._position + len(block)
        gain = np.zeros(len(block), np.float32)
        while self._edges and self._edges[0][0] < self._position:
            start, end = self._edges[0]
            at = np.arange(max(start, first), min(end, self._position))
            gain[at - first] = np.minimum(np.minimum(at - start + 1, end - at) / (FADE * self._rate), 1)
            if end > self._position:
                break
            self._edges.popleft()
        if self._keep_gaps or gain.any():
            kept = (block * gain[:, None])[slice(None) if self._keep_gaps else gain > 0]
            frame = av.AudioFrame.from_ndarray(kept.reshape(1, -1), format="flt", layout=self._layout)
            frame.sample_rate, frame.pts = self._rate, self._written
            self._written += len(kept)
            self._encode(frame)

    def finish(self) -> float:
        self._encode(None)
        if not self._written:
            raise InvalidValueError("the speaker has no turn within the recording")
        return self._written / self._rate

    def _encode(self, frame: av.AudioFrame | None) -> None:
        cast(OutputContainer, self._encoder.container).mux(self._encoder.encode(frame))
