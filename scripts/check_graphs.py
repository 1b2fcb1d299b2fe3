"""For check_arm.sh: whether the faster, int8 graphs agree on another processor with their originals on this one.

check_graphs.py FOLDER MODELS    rewrites the models into FOLDER, with what the originals answer
check_graphs.py FOLDER           runs the rewritten ones, and compares
"""

import sys
from pathlib import Path

import numpy as np

from livediar.audio import FRAME, RATE, Floats
from livediar.audio.decode import read_audio
from livediar.audio.features import log_mel
from livediar.audio.ring import Ring
from livediar.models.catalogue import CATALOGUE, SPEAKER
from livediar.models.interface import WINDOW_FRAMES, unit
from livediar.models.loading import load_models
from livediar.models.network import Network
from livediar.models.rewrite.build import LARGEST_LOG_ERROR, LEAST_COSINE, build
from livediar.models.rewrite.cache import PARTS
from livediar.models.segmentation import FastSegmentation, Segmentation
from livediar.models.utterance import utterance_vector
from livediar.sample import CONVERSATION


def answers(talk: Floats, speaker: Network, speech: Segmentation | FastSegmentation) -> tuple[Floats, Floats]:
    """Of two seconds of one voice and half a second of another, and of the change between them."""
    audio, spans = Ring(len(talk)), (log_mel(talk[: 2 * RATE]), log_mel(talk[-RATE // 2 :]))
    audio.extend(talk)
    vectors = [unit(speaker.run("embedding", x=(rows - rows.mean(0))[None])[0][0]) for rows in spans]
    return np.array(vectors), speech.scorer(audio)(0, audio.end)


def built_in_vector(talk: Floats) -> Floats:
    """Its graph is 8-bit too."""
    return utterance_vector(talk, load_models("builtin"))


def prepare(folder: Path, models: Path) -> None:
    originals = {"speaker" if entry is SPEAKER else "speech": models / entry.filename for entry in CATALOGUE}
    for role, original in originals.items():
        build(role, original, folder / role)
    talk = read_audio(CONVERSATION)[5 * RATE :][: WINDOW_FRAMES * FRAME]
    vectors, scores = answers(talk, Network(originals["speaker"]), Segmentation(Network(originals["speech"])))
    np.savez(folder / "expected.npz", talk=talk, vectors=vectors, scores=scores, built_in=built_in_vector(talk))


def compare(folder: Path) -> None:
    expected = np.load(folder / "expected.npz")
    speaker, *speech = (Network(folder / role / part) for role in ("speaker", "speech") for part in PARTS[role])
    vectors, scores = answers(expected["talk"], speaker, FastSegmentation(*speech))
    cosine, error = np.vecdot(vectors, expected["vectors"]).min(), np.abs(scores - expected["scores"]).mean()
    cosine = min(cosine, built_in_vector(expected["talk"]) @ expected["built_in"])
    agree = cosine >= LEAST_COSINE and error <= LARGEST_LOG_ERROR
    print(
        f"{'ok' if agree else 'FAILED'}: the least cosine is {cosine:.4f}, and log-probabilities are off by {error:.3f}"
    )
    sys.exit(not agree)


if __name__ == "__main__":
    folders = [Path(argument) for argument in sys.argv[1:]]
    prepare(*folders) if len(folders) > 1 else compare(*folders)
