"""What `--source` can name, and reading a recording at its own speed."""

import asyncio
import os
import re
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Literal

from livediar.audio import FRAME, RATE, Samples
from livediar.errors import AudioError, InvalidValueError, LivediarError
from livediar_service.capture.camera import checked_address
from livediar_service.core.waiting import iterate_detached

_MICROPHONE = re.compile(
    r"mic(?::\s*(?P<name>.*?))?(?P<playback>\s*\+\s*playback(?::\s*(?P<output>.*))?)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Source:
    stream: str
    kind: Literal["mic", "camera", "file", "stdin"]
    target: str = field(default="", repr=False)
    """The file's path, part of the microphone's name, or the camera's address with its password."""
    speed: float = 1.0
    playback: str | None = None
    """Part of the name of the output that is heard beside the microphone. Empty for the default output."""
    others: tuple[str, ...] = field(default=(), compare=False)
    """The names of all the sources' microphones."""

    @property
    def is_live(self) -> bool:
        return self.kind in ("mic", "camera")


def parse_sources(specs: Sequence[str], speed: float = 1.0) -> list[Source]:
    """Each is `[STREAM=]mic`, `mic:NAME`, either with `+playback`, an address, a file, `-` or `none`."""
    sources = [_parse(spec, speed) for spec in specs if spec.lower() != "none"]
    taken = [source.stream for source in sources if source.stream]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise InvalidValueError(f"two sources are both named {twice[0]!r}")
    if sum(source.kind == "stdin" for source in sources) > 1:
        raise InvalidValueError("only one source can read standard input")
    for index, source in enumerate(sources):
        if not source.stream:
            names = (source.kind if number == 1 else f"{source.kind}-{number}" for number in count(1))
            taken.append(next(name for name in names if name not in taken))
            sources[index] = replace(source, stream=taken[-1])
    others = tuple(source.target for source in sources if source.kind == "mic")
    return [replace(source, others=others) for source in sources]


def _parse(spec: str, speed: float) -> Source:
    name, equals, rest = spec.partition("=")
    # Paths and ALSA's device names may hold an = themselves.
    if not equals or "/" in name or name.lower().startswith(("mic:", "mic+")) or os.path.exists(spec):  # noqa: PTH110 - it may be too long
        name, rest = "", spec
    name, rest = name.strip(), rest.strip()
    if microphone := _MICROPHONE.fullmatch(rest):
        playback = (microphone["output"] or "") if microphone["playback"] else None
        return Source(name, "mic", microphone["name"] or "", playback=playback)
    if "://" in rest:
        return Source(name, "camera", checked_address(rest))
    if rest == "-":
        return Source(name, "stdin")
    path = Path(rest).expanduser()
    if not path.exists():
        shown = "a source with an @" if "@" in rest else path  # It may be a mistyped address, with its password.
        raise InvalidValueError(
            f"{shown}: No such file; a source is mic, mic:NAME, an rtsp:// address, a file, - or none"
        )
    if not path.is_fifo():
        from livediar.audio.decode import audio_seconds

        audio_seconds(path)  # Refuses a bad file before anything has started.
    return Source(name, "file", str(path), speed)


async def play(source: Source, channel: int | None = None) -> AsyncGenerator[Samples, None]:
    """A file's audio at the source's speed, or standard input's as it comes."""
    start, played = time.monotonic(), 0
    at_once = FRAME * round(min(max(source.speed, 1), 25))
    async with aclosing(iterate_detached(_decode(source, channel))) as blocks:
        async for block in blocks:
            for offset in range(0, len(block), at_once):
                played += len(samples := block[offset : offset + at_once])
                if source.kind == "file":
                    await asyncio.sleep(start + played / RATE / source.speed - time.monotonic())
                yield samples


def _decode(source: Source, channel: int | None) -> Iterator[Samples]:
    from livediar.audio.decode import Recording, stream_audio, stream_channels
    from livediar.sides.parties import Parties

    def read(recording: Recording) -> Iterator[Samples]:
        if channel is None:
            return stream_audio(recording)
        return map(Parties([channel - 1], [0]).taken_from, stream_channels(recording))

    if source.kind == "file":
        yield from read(source.target)
        return
    with open(0, "rb", buffering=0, closefd=False) as pipe:
        try:
            yield from read(pipe)
        except LivediarError as error:
            raise AudioError(f"standard input: {error} (raw PCM needs a WAV header)") from None
