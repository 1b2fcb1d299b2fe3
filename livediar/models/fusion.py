"""Puts the built-in model's opinion beside those of the pretrained models.

The segmentation model knows real talk but takes music and animals for speech. The built-in model was
taught household noise, and costs so little that it can also say when the other need not run.
"""

import numpy as np
from numpy.typing import NDArray

from livediar.audio import Floats
from livediar.models.calibration import BUILT_IN_SPEECH
from livediar.models.interface import FRAME_SECONDS, Activity
from livediar.models.streaming import StreamingListener
from livediar.models.windowed import WindowedVoices

SURE, SURE_FRAMES = 0.95, 5
"""Nothing in a window counts as speech unless the built-in model has been this sure, for this long."""
LIKELY = 0.3
"""Then this much will do for the rest: a short answer is hard to be sure of."""
BEFORE_FRAMES, AFTER_FRAMES = 15, 30
"""How far from likely speech the segmentation model is believed."""
SHARE = np.array([0.25, 0.3], np.float32)
"""The built-in model's say in whether at least one speaks, and at least two."""
VOICE_SHARE = 0.4
"""Its say in how alike two voices are."""
CLEAR_LENGTH = 10.5
"""The length of its frames' voice vectors in clear speech. They are shorter where it hears less of a voice."""
EDGE_FRAMES, LEAST_WORTH = 2, 0.02

_SURE_SPAN, _NEARBY_SPAN = np.ones(SURE_FRAMES, np.float32), np.ones(BEFORE_FRAMES + AFTER_FRAMES + 1, bool)


def plausible_speech(count: Floats, frames: int) -> NDArray[np.bool_]:
    """For a window's frames. `count` is the built-in model's, from the window's start to a little before its end."""
    speech = count[:, 0]
    if np.correlate(speech, _SURE_SPAN, "full").max() < SURE * SURE_FRAMES:
        return np.zeros(frames, bool)
    nearby = np.correlate(speech > LIKELY, _NEARBY_SPAN, "full")
    return nearby[BEFORE_FRAMES : BEFORE_FRAMES + frames]


def untracked(first: int, count: Floats, plausible: NDArray[np.bool_], thinness: float) -> Activity:
    """The built-in model alone hears how many speak but not who, so everybody shares one track."""
    count = count.take(np.arange(len(plausible)), axis=0, mode="clip") * plausible[:, None]
    return Activity(first, count, count[:, :1], count[:, :1] - count[:, 1:] / np.float32(2), BUILT_IN_SPEECH, thinness)


def fused(window: Activity, glance: Activity, known: int) -> Activity:
    """The built-in model has a say in the frames before `known`. Where it rules speech out, there is none."""
    kept, heard = glance.count[:, :1] > 0, slice(known - window.first)
    count = window.count * kept
    count[heard] += SHARE * (glance.count[heard] - count[heard])
    return Activity(window.first, count, window.tracks * kept, window.alone * kept, window.calibration, glance.thinness)


class JointVoices:
    """The speaker model's vectors, and the built-in model's opinion of what they are worth.

    A windowed model's vector is followed by the built-in one's, which hears more on a telephone line and is free.
    """

    def __init__(self, speaker: WindowedVoices | StreamingListener, built_in: StreamingListener) -> None:
        self._speaker, self._built_in = speaker, built_in
        self._streaming = speaker if isinstance(speaker, StreamingListener) else built_in

    def vector(self, start: int, end: int) -> Floats:
        return self._joined(self._speaker.vector(start, end), start, end)

    def whole(self, start: int, end: int) -> Floats:
        return self._joined(self._speaker.whole(start, end), start, end)

    def glimpse(self, start: int, end: int) -> Floats:
        end = min(end, self._streaming.known)
        return self._streaming.frames(min(start, end), end)

    def worth(self, start: int, end: int) -> float:
        clarity = min(1.0, self._built_in.mean_length(*self._heard(start, end)) / CLEAR_LENGTH) ** 2
        return max(LEAST_WORTH, (end - start - EDGE_FRAMES) * FRAME_SECONDS * clarity)

    def _joined(self, vector: Floats, start: int, end: int) -> Floats:
        if isinstance(self._speaker, StreamingListener):
            return vector
        built_in = self._built_in.vector(*self._heard(start, end))
        return np.concatenate([vector * (1 - VOICE_SHARE) ** 0.5, built_in * VOICE_SHARE**0.5])

    def _heard(self, start: int, end: int) -> tuple[int, int]:
        """The built-in model lags, so it has not always heard the end yet."""
        end = min(end, self._built_in.known)
        return min(start, end - self._built_in.delay), end
