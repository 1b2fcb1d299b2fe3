"""Holds a recording to the length that it declares. FFmpeg reads a truncated file without complaint."""

import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import av

from livediar.audio.container import Opened, choose_tracks, packets
from livediar.errors import AudioError

TAG = re.compile(rb"ID3|TAG|APETAGEX|LYRICS")
"""How the tags begin that programs add before, between and after the sound."""

_MISSING_SECONDS = 0.5  # Encoders pad and trim by less than this.
_PLACEHOLDER_BYTES = 0x7E00_0000  # Programs that write to a pipe declare about 2 or 4 GiB.
_UNFRAMED = ("wav", "w64", "aiff", "caf", "au")
"""Formats whose sound is one run of equal blocks, which a recorder counts only when it closes the file."""
_CHUNK = re.compile(rb"\0{0,7}[\w ]{4}")
_OGG_PAGE, _OGG_PAGE_HEADER, _LONGEST_OGG_PAGE = b"OggS\0", 27, 65_307


def whole_packets(recording: Opened) -> Iterator["av.Packet[Any]"]:
    """Every packet, with any sound that lies past a stale header's length. Raises if less is there than declared."""
    container, declared = recording.container, declared_seconds(recording)
    ends: dict[int, float] = {}
    reached, block, last = 0.0, 0, None
    ticks = {one.index: float(one.time_base) for one in container.streams if one.time_base and one.type != "data"}
    for last in packets(container):
        if (pts := last.pts) is not None and (tick := ticks.get(stream := last.stream_index)):
            start = pts * tick
            # Some formats give no durations, and a picture may stand for seconds.
            length = last.duration * tick if last.duration else start - ends.get(stream, 0)
            ends[stream], reached = start, max(reached, start + length)
        block = block or last.size
        yield last
    if declared - reached > _MISSING_SECONDS:
        raise AudioError(f"it is truncated or damaged: it has {reached:.1f} of the {declared:.1f} s that it declares")
    if last and last.pos and container.format.name in _UNFRAMED and recording.file.seekable():
        yield from _undeclared(recording.file, last, block)


def declared_seconds(recording: Opened) -> float:
    """What the header states, or zero. Raises if the file's size shows at once that it is truncated."""
    container, file = recording.container, recording.file
    track = next(iter(choose_tracks(container, None).values()))
    seconds = recording.stated_seconds
    if file.seekable():
        position = file.tell()
        _check_size(file)
        file.seek(position)
    # Only an MP3 with a length header has a start time, and FFmpeg reads that header only from a file.
    if container.format.name == "mp3" and track.start_time:
        seconds = (container.duration or 0) / av.time_base
    if container.format.name == "caf" and track.frames and track.codec_context.name.startswith("pcm_"):
        seconds = track.frames / track.codec_context.rate
    return seconds if seconds * (track.codec_context.bit_rate or 0) / 8 < _PLACEHOLDER_BYTES else 0


def _check_size(file: BinaryIO) -> None:
    """For the formats that state their length in bytes, or only that of each page."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(24)
    declared = int.from_bytes({b"RIFF": head[4:8], b"riff": head[16:24]}.get(head[:4], b""), "little")
    if size < declared < _PLACEHOLDER_BYTES:
        raise AudioError(f"it is truncated: it has {size} of the {declared} bytes that its header declares")
    if head.startswith(_OGG_PAGE):
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        if _ends_within_a_page(file.read()):
            raise AudioError(f"it is truncated: it breaks off in the middle of an Ogg page, after {size} bytes")


def _ends_within_a_page(tail: bytes) -> bool:
    """A missing end mark proves nothing: a recording that is under way has none yet."""
    _, found, rest = tail.rpartition(_OGG_PAGE)
    page = found + rest
    if len(page) < _OGG_PAGE_HEADER:
        return True
    body = _OGG_PAGE_HEADER + page[_OGG_PAGE_HEADER - 1]
    return bool(found) and len(page) < body + sum(page[_OGG_PAGE_HEADER:body])


def _undeclared(file: BinaryIO, last: "av.Packet[Any]", block: int) -> Iterator["av.Packet[Any]"]:
    """What follows the declared sound is more sound, unless it is a tag or a chunk."""
    start = (last.pos or 0) + last.size
    left = file.seek(0, os.SEEK_END) - start
    file.seek(start)
    head = file.read(32)
    if left <= len(head) or TAG.match(head.lstrip(b"\0")):
        return
    if chunk := _CHUNK.match(head):
        rest = head[chunk.end() :]
        if min(int.from_bytes(rest[:4]), *(int.from_bytes(size, "little") for size in (rest[:4], rest[12:16]))) < left:
            return
    file.seek(start)
    while data := file.read(block):
        packet: av.Packet[Any] = av.Packet(data)
        packet.stream = last.stream
        yield packet
