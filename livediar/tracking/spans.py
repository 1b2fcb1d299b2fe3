"""Runs of frames."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def runs(mask: Mask, bridge: int = 0) -> list[tuple[int, int]]:
    """The start and end of each run of true frames, running on across holes of up to `bridge` frames."""
    frames = np.flatnonzero(mask)
    if not len(frames):
        return []
    breaks = np.flatnonzero(frames[1:] - frames[:-1] > bridge + 1)
    starts, lasts = [int(frames[0]), *frames[breaks + 1].tolist()], [*frames[breaks].tolist(), int(frames[-1])]
    return [(start, last + 1) for start, last in zip(starts, lasts, strict=True)]
