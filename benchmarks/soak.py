"""A day of household sound through one diariser, as fast as it goes: memory and time per step, hour by hour.

Each hour has the same shape: talk among two residents and a few visitors, household noise, and quiet.
"""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpus import MODEL_FOLDER
from livediar.audio import RATE, Samples
from livediar.audio.decode import read_audio
from livediar.diarizer import Diarizer
from livediar.events import SpeakerStart
from livediar.models.loading import load_models

TALK_MINUTES, NOISE_MINUTES = 15, 10
RESIDENTS = 2


def at_level(samples: Samples, level: float) -> Samples:
    return samples * np.float32(level / (samples.std() + 1e-9))


def hour(speakers: list[Path], noises: list[Path], random: np.random.Generator) -> Iterator[tuple[str, Samples]]:
    """Sixty minutes, each with its kind."""
    voices = [at_level(read_audio(min(folder.iterdir())), 0.03) for folder in speakers]
    for minute in range(60):
        sound = random.standard_normal(60 * RATE, np.float32) * np.float32(3e-4)
        if minute < TALK_MINUTES:
            position = 0
            while position < len(sound):
                voice = voices[random.integers(len(voices))]
                length = min(int(random.integers(2 * RATE, 9 * RATE)), len(sound) - position)
                turn = voice[random.integers(len(voice) // 2) :][:length]
                sound[position : position + len(turn)] += turn
                position += len(turn) + int(random.integers(RATE))
            yield "talk", sound
        elif minute < TALK_MINUTES + NOISE_MINUTES:
            noise = read_audio(noises[random.integers(len(noises))])
            yield "noise", sound + np.resize(at_level(noise, 0.01), len(sound))
        else:
            yield "quiet", sound


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speakers", type=Path, help="one folder for each speaker; the largest are used")
    parser.add_argument("noise", type=Path, help="a folder of household sounds")
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--voices", type=int, default=200)
    parser.add_argument("--models", choices=["pretrained", "builtin", "auto"], default="pretrained")
    parser.add_argument("--model-dir", type=Path, default=MODEL_FOLDER)
    options = parser.parse_args()
    random, diarizer = np.random.default_rng(0), Diarizer(load_models(options.models, options.model_dir))
    folders = sorted(options.speakers.iterdir(), key=lambda folder: -min(folder.iterdir()).stat().st_size)
    newest = 0
    for index in range(options.hours):
        cast = folders[:RESIDENTS] + folders[RESIDENTS + index : options.voices : options.hours]
        spent: dict[str, list[float]] = {"talk": [], "noise": [], "quiet": []}
        for kind, sound in hour(cast, sorted(options.noise.iterdir()), random):
            while len(sound):
                started, step = time.process_time(), diarizer.wanted
                events, sound = diarizer.push(sound[:step]), sound[step:]
                spent[kind].append(1000 * (time.process_time() - started))
                newest = max([newest, *(int(event.speaker[1:]) for event in events if isinstance(event, SpeakerStart))])
        means = ", ".join(f"{kind} {np.mean(steps):.2f}" for kind, steps in spent.items())
        steps = f"ms per step: {means}, worst {max(spent['talk']):.0f}"
        print(f"hour {index + 1}: {resident_mib():.1f} MiB; {steps}; {newest} ids so far", flush=True)


if __name__ == "__main__":
    main()
