"""A meeting's audio as Ogg Opus, written as it is heard."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from livediar.audio import RATE, Samples
from livediar.audio.decode import stream_audio
from livediar.files import replacing
from livediar.turns import Turn, inside
from livediar_service.meetings.store.folder import lacks_room

BIT_RATE = 24_000
PACKET = 960
"""Samples in one packet: 60 ms, which packs better than the usual 20 and makes a rewrite three times as fast."""
_SILENT_PACKET = bytes.fromhex("fb03 fffe fffe fffe")  # RFC 6716: three full-band CELT frames with the silence flag
_LOOKAHEAD = 104  # Samples by which the encoder lags; the file's header tells players to skip them.
_LONGEST_BACKLOG = 64 << 20


class _BackloggedFile:
    """Keeps in memory what a full disk refuses, and writes it when there is room again."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.backlog = bytearray()

    def write(self, data: bytes) -> int:
        self.backlog += data
        with suppress(OSError):
            self.catch_up()
        return len(data)

    def catch_up(self) -> None:
        while self.backlog:
            del self.backlog[: self.file.write(self.backlog)]


class OpusWriter:
    """The file can be played at any moment, and after a crash it lacks only the last second or two."""

    def __init__(self, file: BinaryIO, packets: Iterable[bytes] = ()) -> None:
        self._sink = _BackloggedFile(file)
        self._container = av.open(self._sink, "w", format="ogg", container_options={"flush_packets": "1"})
        options = {"application": "voip", "frame_duration": "60", "compression_level": "5"}
        self._track = self._container.add_stream("libopus", RATE, options=options, layout="mono", format="flt")
        self._track.codec_context.bit_rate = BIT_RATE
        self._container.start_encoding()
        self._is_ended = False
        self._packets = 0
        self._mux(packets)
        self._position = self._packets * PACKET

    @property
    def is_behind(self) -> bool:
        return bool(self._sink.backlog)

    def write(self, position: int, samples: Samples) -> None:
        """Put the samples at their place, with silence for any that were lost before them."""
        if len(self._sink.backlog) > _LONGEST_BACKLOG:
            self._sink.catch_up()
        while self._position < position:
            self._encode(np.zeros(min(position - self._position, 10 * RATE), np.float32))
        if len(samples := samples[self._position - position :]):
            self._encode(samples)

    def check(self) -> None:
        """Raises what keeps the file from being written, if anything does."""
        self._sink.catch_up()

    def close(self) -> None:
        """If the disk is full this raises, and can be called again."""
        if not self._is_ended:
            self._is_ended = True
            with self._container:
                self._mux(map(bytes, self._track.encode(None)))
        self._sink.catch_up()
        self._sink.file.close()

    def abandon(self) -> bytes:
        """Returns the end of the file, if the disk has refused it."""
        with suppress(OSError), closing(self._sink.file):
            self.close()
        return bytes(self._sink.backlog)

    def _encode(self, samples: Samples) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        self._position += len(samples)
        self._mux(map(bytes, self._track.encode(frame)))

    def _mux(self, packets: Iterable[bytes]) -> None:
        for data in packets:
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.duration = self._track, Fraction(1, RATE), PACKET
            packet.pts = packet.dts = self._packets * PACKET - _LOOKAHEAD
            self._container.mux_one(packet)
            self._packets += 1


def created(path: Path) -> OpusWriter:
    path.touch(mode=0o600)
    return OpusWriter(path.open("wb", buffering=0))


def rewritten(
    path: Path, silence: tuple[float, float] = (0, 0), until: float | None = None, unwritten: bytes = b""
) -> OpusWriter:
    """Replace the file by one with a span silenced or its end cut off, and keep it open. Nothing is encoded again."""
    first, last = (int(seconds * RATE + _LOOKAHEAD) // PACKET for seconds in silence)

    def copy(old: BinaryIO, new: BinaryIO) -> OpusWriter:
        packets = enumerate(islice(_packets(old), None if until is None else int(until * RATE) // PACKET + 1))
        return OpusWriter(new, (_SILENT_PACKET if silence[1] and first <= n <= last else data for n, data in packets))

    if not unwritten:
        try:
            with ExitStack() as on_failure:
                with path.open("rb") as old, replacing(path, private=True) as draft:
                    writer = copy(old, os.fdopen(os.dup(draft.fileno()), "wb", buffering=0))
                    on_failure.callback(writer.abandon)
                    writer.check()
                on_failure.pop_all()
                return writer
        except OSError as error:
            if not lacks_room(error):
                raise
    # With no room for a copy, the file is written over from memory.
    writer = copy(io.BytesIO(path.read_bytes() + unwritten), file := path.open("r+b", buffering=0))
    file.truncate()
    return writer


def read_spans(path: Path, spans: Sequence[Turn], most_seconds: float) -> Samples:
    """The sound of the spans, joined. Decoding stops once there is enough."""
    parts, position, wanted = [np.zeros(0, np.float32)], 0, round(most_seconds * RATE)
    for block in stream_audio(path):
        for span in inside(spans, position / RATE, (position + len(block)) / RATE):
            parts.append(block[round(span.start * RATE) - position : round(span.end * RATE) - position])
        position += len(block)
        if sum(map(len, parts)) >= wanted:
            break
    return np.concatenate(parts)[:wanted]


def _packets(file: BinaryIO) -> Iterator[bytes]:
    # A crash may have cut the last page, or left no sound at all.
    with suppress(av.EOFError, av.InvalidDataError), av.open(file, "r", format="ogg") as container:
        yield from (bytes(packet) for packet in container.demux() if packet.size)
