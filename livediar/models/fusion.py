"""Checks the segmentation model against the built-in one.

The segmentation model knows real talk but takes music and animals for speech. The built-in model was
taught household noise, and costs so little that it can also say when the other need not run.
"""

import numpy as np

from livediar.audio import Floats
from livediar.models.interface import TRACKS, Activity

SURE = 0.95
"""Nothing counts as speech unless the built-in model is this sure of some speech nearby."""
LIKELY = 0.3
"""Once it has been sure, it takes only this for the next few seconds: a short answer is hard to be sure of."""
BEFORE_FRAMES, AFTER_FRAMES = 15, 30
SHARE = np.array([0.25, 0.3], np.float32)
"""The built-in model's say in whether at least one speaks, and at least two."""


def worth_running(count: Floats, new_frames: int) -> bool:
    """Whether the last `new_frames` could count as speech, by the built-in model's count."""
    return bool(count[-new_frames - AFTER_FRAMES :, 0].max() > _needed(count))


def untracked(first: int, count: Floats, end: int) -> Activity:
    """The built-in model alone hears how many speak but not who, so everybody shares the first track."""
    count = count[np.arange(end - first).clip(max=len(count) - 1)]
    tracks, alone = np.zeros((2, len(count), TRACKS), np.float32)
    tracks[:, 0], alone[:, 0] = count[:, 0], count[:, 0] - count[:, 1] / 2
    return Activity(first, count, tracks, alone)


def fused(window: Activity, count: Floats) -> Activity:
    """`count` is the built-in model's, from the window's first frame to a little before its end."""
    nearby = np.convolve(count[:, 0] > _needed(count), np.ones(BEFORE_FRAMES + AFTER_FRAMES + 1))
    plausible = nearby[BEFORE_FRAMES : BEFORE_FRAMES + len(window.count), None] > 0
    mixed = window.count.copy()
    mixed[: len(count)] += SHARE * (count - mixed[: len(count)])
    return Activity(window.first, mixed * plausible, window.tracks * plausible, window.alone * plausible)


def _needed(count: Floats) -> float:
    return LIKELY if count[:, 0].max() > SURE else SURE
