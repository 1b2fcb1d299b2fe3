"""Tells that a file was cut short. FFmpeg reads most such files as far as they go, without complaint."""

import os
from typing import Any, BinaryIO

import av

from livediar.errors import LivediarError

_UNKNOWN_WAV_LENGTH = 0x7FFF_0000  # Programs that write to a pipe declare about 2 or 4 GiB.
_MATROSKA, _MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_OGG_PAGE = b"OggS\0"
_OGG_PAGE_HEADER = 27
_LONGEST_OGG_PAGE = 65_307


def check_size(file: BinaryIO) -> None:
    """Compare a seekable file's size with what its headers declare."""
    size = file.seek(0, os.SEEK_END)
    if not size:
        raise LivediarError("it is empty")
    file.seek(0)
    head = file.read(128)
    if head.startswith(_OGG_PAGE):
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        if _ends_within_a_page(file.read()):
            raise LivediarError(f"it is truncated: it breaks off in the middle of an Ogg page, after {size} bytes")
    elif size < (declared := _declared_size(head)) - 8:  # Some programs count the RIFF header in.
        raise LivediarError(f"it is truncated: it has {size} of the {declared} bytes that its header declares")
    file.seek(0)


def _declared_size(head: bytes) -> int:
    """Zero where the format or the writer does not say."""
    if head.startswith(b"RIFF"):
        length = int.from_bytes(head[4:8], "little")
        return 8 + length if length < _UNKNOWN_WAV_LENGTH else 0
    if head.startswith(b"RF64"):
        return 8 + int.from_bytes(head[20:28], "little", signed=True)
    if head.startswith(_MATROSKA) and (rest := head.partition(_MATROSKA_SEGMENT)[2]):
        # The leading zeros give the number's width in bytes, and all ones mean that it was recorded live.
        width = 9 - rest[0].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(rest[:width]) & unknown
        return len(head) - len(rest) + width + length if length != unknown else 0
    return 0


def _ends_within_a_page(tail: bytes) -> bool:
    """A missing end mark proves nothing: a recording that is under way has none yet."""
    _, found, rest = tail.rpartition(_OGG_PAGE)
    page = found + rest
    if len(page) < _OGG_PAGE_HEADER:
        return True
    body = _OGG_PAGE_HEADER + page[_OGG_PAGE_HEADER - 1]
    return bool(found) and len(page) < body + sum(page[_OGG_PAGE_HEADER:body])


class LastFrame:
    """Follows a track's packets, for the formats that state no length but each frame's."""

    def __init__(self, container_kind: str) -> None:
        self.is_cut = False
        self._kind = container_kind
        self._mp3_sizes: dict[bytes, int] = {}

    def take(self, packet: "av.Packet[Any]") -> None:
        if not packet.size:
            return
        if self._kind == "mov":
            self.is_cut = packet.is_corrupt
        elif self._kind == "aac":
            header = bytes(packet)[:6]
            self.is_cut = header[0] == 0xFF and packet.size < max(int.from_bytes(header[3:]) >> 5 & 0x1FFF, 7)
        elif self._kind == "mp3":
            # These bytes hold the rates and the padding, so frames that share them have one size.
            header = bytes(packet)[:3]
            self.is_cut = packet.size < self._mp3_sizes.get(header, 0)
            self._mp3_sizes[header] = packet.size
