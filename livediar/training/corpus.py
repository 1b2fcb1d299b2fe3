"""Reading training material: a folder per speaker, and folders of noise and of room responses."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import Progress
from scipy import ndimage

from livediar.audio import RATE, Samples
from livediar.audio.decode import read_audio
from livediar.errors import LivediarError

AUDIO_SUFFIXES = {".aac", ".aif", ".aiff", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav", ".webm", ".wma"}
_STEP = RATE // 100
_LONGEST_PAUSE = 24
"""In steps of 10 ms. Shorter pauses are part of speech."""


@dataclass(frozen=True)
class Speaker:
    name: str
    recordings: list[Samples]
    """Speech without its pauses, each at unit power."""

    @property
    def seconds(self) -> float:
        return sum(map(len, self.recordings)) / RATE


def unit_power(samples: Samples) -> Samples:
    return samples * np.float32(1 / (np.sqrt(samples @ samples / max(len(samples), 1)) + 1e-9))


def speech_only(samples: Samples) -> Samples:
    """Cut the pauses out of one person's recording. A steady sound or silence leaves nothing."""
    steps = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP)
    if not len(steps):
        return samples[:0]
    power = steps.var(axis=1)
    quiet, loud = np.percentile(power, [5, 95])
    audible = power > max(loud / 500, min(quiet * 5, loud / 20), 1e-10)
    if loud < quiet * 2:
        return samples[:0]
    # A breath or a click is audible too, but has nothing as loud and as long as a vowel near it.
    vowels = ndimage.minimum_filter1d(power > max(loud / 60, min(quiet * 10, loud / 6)), 4)
    audible = ndimage.minimum_filter1d(audible, 3) & ndimage.maximum_filter1d(vowels, 41)
    bridged = ndimage.minimum_filter1d(ndimage.maximum_filter1d(audible, _LONGEST_PAUSE + 1), _LONGEST_PAUSE - 5)
    speech: Samples = steps[bridged].ravel()
    return speech


def audio_files(folder: Path) -> list[Path]:
    """Every recording at any depth, without the hidden files that file managers leave."""
    if not folder.is_dir():
        raise LivediarError(f"{folder} is not a folder")
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    )


def speaker_files(folder: Path) -> dict[str, list[Path]]:
    """The recordings of each speaker, named by the subfolder that holds them."""
    found: dict[str, list[Path]] = {}
    for path in audio_files(folder):
        name, *inside = path.relative_to(folder).parts
        if not inside:
            raise LivediarError(f"{path} belongs to no speaker: give each speaker a folder of their own in {folder}")
        found.setdefault(name, []).append(path)
    if len(found) < 2:
        raise LivediarError(f"{folder} must hold a folder of audio for each of at least 2 speakers; found {len(found)}")
    return found


def read_speaker(name: str, paths: Iterable[Path]) -> Speaker:
    recordings = (speech_only(read_audio(path)) for path in paths)
    speaker = Speaker(name, [unit_power(speech) for speech in recordings if len(speech)])
    if not speaker.recordings:
        raise LivediarError(f"the recordings of {name} hold no speech")
    return speaker


def read_speakers(folder: Path, progress: Progress) -> list[Speaker]:
    files = speaker_files(folder).items()
    return [read_speaker(name, paths) for name, paths in progress.track(files, description="Reading")]


def read_sounds(folder: Path | None) -> dict[Path, Samples]:
    """Noise recordings or room responses; none when no folder is given."""
    if folder is None:
        return {}
    sounds = {path: read_audio(path) for path in audio_files(folder)}
    if not sounds:
        raise LivediarError(f"{folder} holds no audio files")
    for path, sound in sounds.items():
        if not sound.any():
            raise LivediarError(f"{path} is silent")
    return sounds
