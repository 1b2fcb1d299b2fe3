"""Speech, overlap and local speaker tracks from pyannote's segmentation model."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from livediar.audio import FRAME, Floats
from livediar.audio.ring import LazyRing, Ring
from livediar.models.batching import Batcher
from livediar.models.calibration import SEGMENTATION
from livediar.models.interface import WINDOW_FRAMES, Activity
from livediar.models.network import Network

OUTPUT_HOP, OUTPUT_WIDTH = 270, 991
POOL_HOP, POOL_WIDTH = 30, 271
CLASSES = 7
VARIANCE_FLOOR = 1e-5

# The classes are nobody, A, B, C, AB, AC and BC.
_TRACKS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
_COUNT = (_TRACKS.sum(1, keepdims=True) >= [1, 2]).astype(np.float32)

WindowScorer = Callable[[int, int], Floats]
"""From the first and the end sample of a window to [outputs, 7] log-probabilities."""


class Segmentation:
    """The model as it was published."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def scorer(self, audio: Ring) -> WindowScorer:
        return lambda start, end: self._network.run("logits", input_values=audio.rows(start, end)[None, None])[0][0]


class FastSegmentation:
    """The rewritten model. Its filters see each sample once, and its LSTMs take several streams' windows at once."""

    def __init__(self, filters: Network, features: Network, classifier: Network) -> None:
        self._filters, self._features = filters, features
        self._classify = Batcher(lambda windows: classifier.run("logits", features=np.hstack(windows))[0])

    def scorer(self, audio: Ring) -> WindowScorer:
        def filtered(start: int, stop: int) -> Floats:
            samples = audio.rows(start * POOL_HOP, (stop - 1) * POOL_HOP + POOL_WIDTH)
            return self._filters.run("extremes", samples=samples)[0]

        pools = LazyRing(filtered, WINDOW_FRAMES * FRAME // POOL_HOP, 2, 80)

        def score(start: int, end: int) -> Floats:
            window = audio.rows(start, end)
            (features,) = self._features.run(
                "features",
                extremes=pools.rows(start // POOL_HOP, (end - POOL_WIDTH) // POOL_HOP + 1),
                mean=window.mean(keepdims=True),
                deviation=np.sqrt(window.var(keepdims=True) + VARIANCE_FLOOR),
            )
            return self._classify(features)

        return score


def window_activity(score: WindowScorer, end: int) -> Activity:
    """The activity in the window that ends at frame `end`."""
    first = max(0, end - WINDOW_FRAMES)
    outputs = np.exp(score(first * FRAME, end * FRAME))
    classes = outputs[_nearest_outputs(end - first, len(outputs))].mean(1)
    return Activity(first, classes @ _COUNT, classes @ _TRACKS, classes[:, 1:4], SEGMENTATION)


@cache
def _nearest_outputs(frames: int, outputs: int) -> NDArray[np.intp]:
    """[frames, 2]: the model's outputs that lie nearest to each half of each frame."""
    centres = (np.arange(frames)[:, None] + [0.25, 0.75]) * FRAME
    return np.round((centres - OUTPUT_WIDTH / 2) / OUTPUT_HOP).astype(np.intp).clip(0, outputs - 1)
