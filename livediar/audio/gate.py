"""The energy VAD that decides whether any network has to run."""

import numpy as np
from numpy.typing import NDArray

from livediar.audio import FRAME, RATE, Floats, Samples
from livediar.audio.ring import Ring

BAND_EDGES_HZ = (150, 600, 1500, 3400)
"""Each band has a floor of its own, so that a hum in one does not hide a voice in another."""
FLOOR_FRAMES = 75
"""The floor is the quietest moment of the last 3 s: speech dips within that time, and a fan does not."""
MARGIN_DB = 8.0
QUIETEST_DB = -100.0
HANGOVER_FRAMES = 8
PRE_ROLL_FRAMES = 8

_TAPER = np.hanning(FRAME).astype(np.float32)
_EDGES = np.array(BAND_EDGES_HZ) * FRAME // RATE


class EnergyGate:
    """Opens when a band rises well above its noise floor, and stays open for a hangover."""

    def __init__(self) -> None:
        self._energies = Ring(FLOOR_FRAMES, len(_EDGES) - 1)
        self._quiet_frames = HANGOVER_FRAMES

    def loud_frames(self, samples: Samples) -> NDArray[np.bool_]:
        """Take the next whole frames, up to a second of them, and say which stand out from the floor."""
        energies = band_energies(samples)
        ring = self._energies
        ring.extend(energies)
        recent = ring.rows(max(0, ring.end - FLOOR_FRAMES), ring.end)
        # Averaging neighbours keeps a chance dip in steady noise from pulling the floor down.
        floor = (recent[2:] + recent[1:-1] + recent[:-2]).min(0, initial=np.inf) / 3
        threshold = np.maximum(floor * 10 ** (MARGIN_DB / 10), 10 ** (QUIETEST_DB / 10))
        loud: NDArray[np.bool_] = (energies > threshold).any(1)
        return loud

    def is_open(self, samples: Samples) -> bool:
        """Take the next whole frames and say whether the gate was open during any of them."""
        loud = self.loud_frames(samples)
        lingering = self._quiet_frames < HANGOVER_FRAMES
        if loud.any():
            self._quiet_frames = int(loud[::-1].argmax())
            return True
        self._quiet_frames += len(loud)
        return lingering


def band_energies(samples: Samples) -> Floats:
    spectrum = np.fft.rfft(samples.reshape(-1, FRAME) * _TAPER, norm="forward")[:, : _EDGES[-1]]
    return np.add.reduceat(np.abs(spectrum) ** 2, _EDGES[:-1], axis=1).astype(np.float32)


def speech_frames(samples: Samples) -> NDArray[np.bool_]:
    """For each whole frame of a recording, whether it stands out from the noise floor."""
    gate, whole, step = EnergyGate(), samples[: len(samples) // FRAME * FRAME], 12 * FRAME
    steps = [gate.loud_frames(whole[start : start + step]) for start in range(0, len(whole), step)]
    return np.concatenate([np.zeros(0, bool), *steps])
