"""Rewrites one model and checks it against its original: `python -m ... ROLE ORIGINAL FOLDER`."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from livediar.audio import FRAME, RATE, Samples
from livediar.audio.features import log_mel
from livediar.audio.ring import Ring
from livediar.models.interface import WINDOW_FRAMES, unit
from livediar.models.network import Network
from livediar.models.rewrite import campplus, segmentation
from livediar.models.rewrite.cache import PARTS, REFUSAL
from livediar.models.segmentation import FastSegmentation, Segmentation

LEAST_COSINE = 0.95
LARGEST_LOG_ERROR = 0.25


def build(role: str, original: Path, folder: Path) -> None:
    """Fill the folder with the graphs, or with the reason why there are none."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / folder.name
        draft.mkdir()
        parts = [draft / name for name in PARTS[role]]
        try:
            (_rewrite_speaker if role == "speaker" else _rewrite_speech)(original, *parts)
        except Exception as error:  # A graph of another structure can fail in any way.
            for part in parts:
                part.unlink(missing_ok=True)
            (draft / REFUSAL).write_text(f"{error!r}\n")
        draft.rename(folder)


def _rewrite_speaker(original: Path, target: Path) -> None:
    target.write_bytes(campplus.rewrite(original))
    rows = log_mel(_probe())[:80]
    window = (rows - rows.mean(0))[None]
    before, after = (unit(Network(path).run("embedding", x=window)[0][0]) for path in (original, target))
    if not before @ after >= LEAST_COSINE:
        raise ValueError(f"the rewritten graph's cosine to the original is {before @ after:.3f}")


def _rewrite_speech(original: Path, filters: Path, rest: Path) -> None:
    filters.write_bytes(segmentation.rewrite_filters(original))
    rest.write_bytes(segmentation.rewrite_rest(original))
    audio = Ring(WINDOW_FRAMES * FRAME)
    audio.extend(_probe())
    models = Segmentation(Network(original)), FastSegmentation(Network(filters), Network(rest))
    before, after = (model.scorer(audio)(0, audio.end) for model in models)
    if not (error := np.abs(before - after).mean()) <= LARGEST_LOG_ERROR:
        raise ValueError(f"the rewritten graph's log-probabilities are off by {error:.3f}")


def _probe() -> Samples:
    """A buzz with the wandering pitch, formants and syllables of a voice."""
    time = np.arange(WINDOW_FRAMES * FRAME) / RATE
    pitch = 140 + 30 * np.sin(2 * np.pi * 0.9 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    formants = [(550, 200, 2.3), (1600, 500, 1.7), (2700, 200, 1.1)]
    buzz = np.zeros_like(time)
    for harmonic in range(1, 30):
        for centre, swing, speed in formants:
            offset = harmonic * pitch - centre - swing * np.sin(2 * np.pi * speed * time)
            buzz += np.sin(harmonic * phase) / (1 + (offset / 90) ** 2) / harmonic
    hiss = np.random.default_rng(0).normal(0, 0.002, len(time))
    return np.asarray(0.2 * buzz * np.sin(2 * np.pi * 1.8 * time) ** 2 + hiss, np.float32)


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
