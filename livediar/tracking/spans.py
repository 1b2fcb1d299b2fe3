"""Runs of frames."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def runs(mask: Mask, bridge: int = 0) -> list[tuple[int, int]]:
    """The start and end of each run of true frames, running on across holes of up to `bridge` frames."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    found: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        found.append((found.pop()[0] if found and start - found[-1][1] <= bridge else start, end))
    return found
