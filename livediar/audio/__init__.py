"""Sound on its way to the models: 16 kHz mono float32 in [-1, 1]."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
FRAME = 640
"""Samples in one frame, the 40 ms grid on which turns begin and end."""

Samples = NDArray[np.float32]
Floats = NDArray[np.float32]
Frames = NDArray[np.intp]
"""Frame numbers, counted from the start of a stream."""
