"""Renders short conversations of the kinds in which the set of voices is hard to find, each with its RTTM.

A recording is named CHANNEL_CAST_NUMBER. No speech is used twice within one. Needs ffmpeg.
"""

import argparse
import csv
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

from livediar.audio import RATE, Samples
from livediar.training import acoustics
from livediar.training.acoustics import gain, log_uniform
from livediar.training.corpus import read_sounds, read_speaker, speaker_files, unit_power

CHANNELS = ("clean", "room", "kitchen", "telephone", "speakerphone", "compressed", "din")
NOISE_BELOW_DB = {"kitchen": (10, 18), "din": (5, 5)}
CASTS = {
    "solo": (1,),
    "pair": (1, 1),
    "dominant": (6, 1),
    "trio": (3, 1, 1),
    "table": (4, 2, 1, 1),
    "round": (1,) * 6,
    "days": (1,),
    "faint": (1, 1),
}
"""How much each role speaks. Of `faint`, the second is 6 dB lower."""
SHORTEST_VOICE = 18
"""Seconds that a speaker's folder must hold."""

Span = tuple[int, int, int]
"""Role, first sample and end."""


@dataclass
class Material:
    voices: dict[str, list[Path]]
    by_sex: dict[str, list[str]]
    """Speakers of one corpus and one sex."""
    rooms: list[list[Samples]]
    noises: list[Samples]


def material_in(data: Path, split: str, seed: int) -> Material:
    by_sex: dict[str, list[str]] = {}
    with (data / "voices" / "speakers.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["split"] == split and float(row["seconds"]) >= SHORTEST_VOICE and row["sex"]:
                by_sex.setdefault(row["speaker"].split("-")[0] + row["sex"], []).append(row["speaker"])
    rooms = read_sounds(data / "rooms" / split)
    return Material(
        speaker_files(data / "voices" / split),
        {group: names for group, names in by_sex.items() if len(names) >= len(CASTS["round"])},
        acoustics.make_rooms(rooms, 60, np.random.default_rng(seed), places=6),
        list(read_sounds(data / "noise" / split).values()),
    )


def plan(cast: str, available: list[int], rng: Generator) -> list[Span]:
    """Turns with pauses, without, and in overlap, and short remarks over them."""
    shares, left, turns = np.array(CASTS[cast], float), list(available), list[Span]()
    end, at, role, abrupt = rng.uniform(20, 60) * RATE, int(rng.uniform(0, 1) * RATE), -1, rng.random() < 0.25
    while at < end:
        others = shares * (np.arange(len(shares)) != role) if len(shares) > 1 else shares
        role = (role + 1) % len(shares) if cast == "round" else int(rng.choice(len(shares), p=others / others.sum()))
        seconds = rng.uniform(2, 4.5) if cast == "round" else log_uniform(rng, 0.7, 5) * shares[role] ** 0.6
        if (count := min(int(seconds * RATE), left[role])) < RATE // 2:
            break
        turns.append((role, at, at + count))
        left[role] -= count
        listener, remark = int(rng.integers(len(shares))), int(rng.uniform(0.3, 0.7) * RATE)
        if listener != role and count > 3 * RATE and left[listener] > remark and not abrupt and rng.random() < 0.4:
            start = at + int(rng.integers(RATE, count - 2 * RATE + 1))
            turns.append((listener, start, start + remark))
            left[listener] -= remark
        overlaps = len(shares) > 1 and count > RATE and rng.random() < 0.2
        pause = 0 if abrupt else -rng.uniform(0, 0.4) if overlaps else log_uniform(rng, 0.1, 1.5)
        at += count + int(pause * RATE)
    return turns


def delivered(speech: Samples, liveliness: float, rng: Generator) -> Samples:
    """Talk varies more than reading: each turn has a pitch, an effort and a direction of its own."""
    speed = float(np.exp(rng.normal(0, 0.015 * liveliness)))
    changed = np.resize(soxr.resample(speech, RATE * speed, RATE), len(speech))
    changed = acoustics.coloured(changed, acoustics.random_colour(rng, 1.5 * liveliness))
    fade = signal.windows.tukey(len(speech), min(1.0, 640 / len(speech))).astype(np.float32)
    turn: Samples = changed * fade * gain(rng.uniform(-3, 3))
    return turn


def from_afar(speech: Samples, rng: Generator) -> Samples:
    """In a bare room, far from the microphone."""
    time = np.arange(int(1.5 * RATE)) / RATE
    tail = rng.standard_normal(len(time)) * np.exp(-6.9 * time / rng.uniform(0.6, 1.6)) * (time > 0.02)
    slope = (-rng.uniform(0, 12) * acoustics.HERTZ / 8000).astype(np.float32)
    echo = signal.oaconvolve(speech, acoustics.coloured(tail.astype(np.float32), slope))[: len(speech)]
    heard: Samples = (speech + echo * (gain(rng.uniform(-6, 5)) * speech.std() / echo.std())) * np.float32(0.7)
    return heard


def conversation(channel: str, cast: str, material: Material, rng: Generator) -> tuple[Samples, list[Span], list[str]]:
    groups = list(material.by_sex.values())
    pool = groups[rng.choice(len(groups), p=np.array([len(g) for g in groups]) / sum(map(len, groups)))]
    pool = pool if rng.random() < 0.7 else [name for group in groups for name in group]
    if cast == "days":
        pool = [name for group in groups for name in group if len(material.voices[name]) > 1]
    names = [str(name) for name in rng.choice(pool, len(CASTS[cast]), replace=False)]
    days = [read_speaker(name, material.voices[name]).recordings for name in names]
    if cast == "days":
        speech = [np.concatenate([day[: 45 * RATE // len(days[0])] for day in days[0]])]
    else:
        speech = [max(recordings, key=len) for recordings in days]
        speech = [np.roll(sound, rng.integers(len(sound))) for sound in speech]
    turns = plan(cast, [len(sound) for sound in speech], rng)
    mix = np.zeros(max(end for *_, end in turns) + RATE // 2, np.float32)
    room, liveliness = material.rooms[rng.integers(len(material.rooms))], rng.uniform(0, 1.5)
    in_room = channel in ("room", "kitchen", "speakerphone")
    moves_at = len(mix) * rng.uniform(0.3, 0.7) if channel == "kitchen" else np.inf
    one_place = rng.random() < 0.4
    for role, sound in enumerate(speech):
        # Half the time a reader's own microphone is no clue.
        if one_place or rng.random() < 0.3:
            usual = -7 * np.log2(np.maximum(acoustics.HERTZ, 500) / 500)
            correction = usual - acoustics.long_term_colour(sound)
            sound = unit_power(acoustics.coloured(sound, (correction - np.median(correction)).clip(-10, 10)))
        places, level, used = [0, 1] if one_place else rng.permutation(len(room)), gain(rng.uniform(-5, 2)), 0
        level = gain(-6 * role) if cast == "faint" else level
        for _, start, end in (turn for turn in turns if turn[0] == role):
            said, used = delivered(sound[used : used + end - start], liveliness, rng), used + end - start
            if in_room:
                said = signal.oaconvolve(said, room[places[int(start > moves_at)]])[: len(mix) - start]
            mix[start : start + len(said)] += said * level
    if channel == "speakerphone" and rng.random() < 0.7:
        mix = from_afar(mix, rng)
    noise = unit_power(acoustics.excerpt(material.noises[rng.integers(len(material.noises))], len(mix), rng))
    mix += noise * gain(-rng.uniform(*NOISE_BELOW_DB.get(channel, (18, 35))))
    return mix * min(gain(rng.uniform(-36, -22)), 0.9 / np.abs(mix).max()), turns, names


def _codec(rng: Generator) -> str:
    return str(rng.choice(["-c:a libopus -b:a 10k -f ogg", "-c:a libmp3lame -b:a 16k -f mp3"], p=[0.7, 0.3]))


ENCODINGS: dict[str, Callable[[Generator], str]] = {
    "telephone": lambda rng: (
        f"-af highpass={rng.integers(100, 350)},lowpass=3600 -ar 8000 "
        + str(rng.choice(["-c:a pcm_mulaw -f wav", "-c:a libopus -b:a 9k -f ogg"]))
    ),
    "speakerphone": lambda rng: (
        f"-af highpass=200,lowpass={rng.choice([3800, 7000])},afftdn=nr={rng.integers(10, 25)}:nf=-40 "
        "-c:a libopus -b:a 12k -f ogg"
    ),
    "compressed": _codec,
}
"""What ffmpeg does to a channel."""


def save(path: Path, samples: Samples, encoding: str) -> None:
    ffmpeg = ["ffmpeg", "-v", "error", "-y"]
    encode = [*ffmpeg, "-f", "f32le", "-ar", str(RATE), "-i", "-", *encoding.split(), "-"]
    encoded = subprocess.run(encode, input=samples.astype("<f4").tobytes(), stdout=subprocess.PIPE, check=True).stdout
    subprocess.run([*ffmpeg, "-i", "-", "-ar", str(RATE), "-sample_fmt", "s16", path], input=encoded, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds voices/, noise/ and rooms/, and voices/speakers.tsv")
    parser.add_argument("--split", choices=["train", "dev"], required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--count", type=int, default=84)
    parser.add_argument("--channels", nargs="+", choices=CHANNELS, default=CHANNELS[:-1])
    parser.add_argument("--casts", nargs="+", choices=CASTS, default=list(CASTS)[:-1])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    material = material_in(options.data, options.split, options.seed)
    options.out.mkdir(parents=True, exist_ok=True)
    for number in range(options.count):
        rng = np.random.default_rng([options.seed, number])
        channel, cast = options.channels[number % len(options.channels)], options.casts[number % len(options.casts)]
        samples, turns, names = conversation(channel, cast, material, rng)
        name = f"{channel}_{cast}_{number}"
        save(options.out / f"{name}.flac", samples, ENCODINGS.get(channel, lambda _: "-f wav")(rng))
        (options.out / f"{name}.rttm").write_text(
            "".join(
                f"SPEAKER {name} 1 {start / RATE:.2f} {(end - start) / RATE:.2f} <NA> <NA> {names[role]} <NA> <NA>\n"
                for role, start, end in turns
            )
        )


if __name__ == "__main__":
    main()
