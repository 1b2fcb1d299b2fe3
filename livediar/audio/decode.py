"""Reads the sound of any audio or video file as 16 kHz mono."""

import logging
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from livediar.audio import Samples
from livediar.audio.convert import Converter
from livediar.audio.truncation import LastFrame, check_size
from livediar.errors import LivediarError

logger = logging.getLogger(__name__)

Recording = str | Path | BinaryIO
"""A path, or an open binary file or pipe."""

_MISSING_SECONDS = 0.3  # Encoders pad and trim by less than this.
_JUNK_PACKETS = 3  # Tags in the middle or at the end of an MP3 reach the decoder as packets.
# A playlist must not make FFmpeg open other files or addresses.
_FILE_OPTIONS = {"protocol_whitelist": "none"}
# A live pipe is not read ahead to study it, and may outlast the length in its header.
_PIPE_OPTIONS = _FILE_OPTIONS | {
    "analyzeduration": "1",
    "max_probe_packets": "1",
    "ignore_length": "1",
    "max_size": "2048",
}


def read_audio(recording: Recording) -> Samples:
    """The whole recording at once."""
    return np.concatenate(list(stream_audio(recording)))


def stream_audio(recording: Recording) -> Generator[Samples, None, None]:
    """The recording in short blocks, in bounded memory. Damage is reported when it is reached."""
    with _opened(recording) as container:
        converter: Converter | None = None
        for frame in _frames(container):
            if converter is None or (converter.rate, converter.channels) != (frame.rate, frame.layout.nb_channels):
                if converter is not None:
                    yield converter.flush()
                converter = Converter(frame.rate, frame.layout.nb_channels)
                to_float = av.AudioResampler(format="flt")
            for packed in to_float.resample(frame):
                yield converter.push(packed.to_ndarray().astype(np.float32).ravel())
        if converter is None:
            raise LivediarError("it holds no audio")
        yield converter.flush()


def stream_frames(recording: Recording) -> Iterator[av.AudioFrame]:
    """The recording as decoded, at its own rate and with all its channels."""
    with _opened(recording) as container:
        yield from _frames(container)


def audio_seconds(recording: Recording) -> float | None:
    """The length that the file declares, if any. Raises as `stream_audio` does if it cannot be opened."""
    with _opened(recording) as container:
        return container.duration / av.time_base if container.duration else None


@contextmanager
def _opened(recording: Recording) -> Iterator[InputContainer]:
    """Open the container, and put the recording's name in front of whatever goes wrong with it."""
    is_path = isinstance(recording, str | Path)
    name = recording if is_path else getattr(recording, "name", None)
    prefix = f"{name}: " if isinstance(name, str | Path) else ""
    try:
        if isinstance(recording, str | Path):
            # FFmpeg would take a name with a colon for a protocol.
            with Path(recording).open("rb", buffering=0) as file, _container(file) as container:
                yield container
        else:
            with _container(recording) as container:
                yield container
    except LivediarError as error:
        raise LivediarError(f"{prefix}{error}") from None
    except av.FFmpegError:
        raise LivediarError(f"{prefix}it is not audio or video, or it is damaged or truncated") from None
    except OSError as error:
        raise LivediarError(f"{prefix}{error.strerror}") from None


@contextmanager
def _container(file: BinaryIO) -> Iterator[InputContainer]:
    if file.seekable():
        check_size(file)
    options = _FILE_OPTIONS if file.seekable() else _PIPE_OPTIONS
    with av.open(file, "r", container_options=options, metadata_errors="replace") as container:
        if not container.streams.audio:
            raise LivediarError("it has no sound track")
        yield container


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    track = container.streams.audio[0]
    reached = 0.0
    junk = 0
    kind = container.format.name.split(",")[0]
    last = LastFrame(kind)
    for packet in container.demux(track):
        last.take(packet)
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            junk += 1
            if junk > _JUNK_PACKETS:
                raise LivediarError(f"it is damaged at {reached:.1f} s") from None
            continue
        for frame in frames:
            reached = max(reached, frame.time or 0.0) + frame.samples / frame.rate
            yield frame
    declared = _exact_seconds(container, kind)
    if declared and declared - reached > _MISSING_SECONDS:
        raise LivediarError(f"it is truncated: it has {reached:.1f} of the {declared:.1f} s that its header declares")
    if last.is_cut and kind != "mp3":
        raise LivediarError(f"it is truncated: it breaks off in the middle of a frame, at {reached:.1f} s")
    if last.is_cut and not declared:
        # Many recorders and editors end a whole MP3 like this, so it cannot be refused.
        logger.warning("%s may be truncated: it ends in the middle of a frame, at %.1f s", container.name, reached)


def _exact_seconds(container: InputContainer, kind: str) -> float | None:
    """The sound track's length where a header states it. Elsewhere FFmpeg only guesses, from the bit rate."""
    track = container.streams.audio[0]
    # Only an MP3 with a length header has a start time: the same header gives the encoder's delay.
    if kind in ("flac", "aiff", "au", "mov") or (kind == "mp3" and track.start_time):
        return float(track.duration * track.time_base) if track.duration and track.time_base else None
    if kind == "matroska" and len(container.streams) == 1 and container.duration:  # A pipe has no size to check.
        return container.duration / av.time_base
    return None
