"""Kaldi's log-mel filterbank in torch, equal to the runtime's."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from livediar.audio import FRAME, Samples
from livediar.audio.features import HOP, ROWS_PER_FRAME, WIDTH, window_and_filters

FFT = 512
PREEMPHASIS = 0.97


def samples_for(frames: int) -> int:
    """How many samples give exactly this many 40 ms frames."""
    return frames * FRAME + WIDTH - HOP


@cache
def _tables() -> tuple[Tensor, Tensor]:
    window, filters = map(torch.from_numpy, window_and_filters())
    return functional.pad(window, (0, FFT - WIDTH)), filters.contiguous()


def filterbank(samples: Tensor) -> Tensor:
    """[sample] in [-1, 1] to [hop, band]."""
    window, banks = _tables()
    # The window is zero at its first sample, so emphasis can be applied once instead of in every frame.
    emphasised = functional.pad(samples[1:] - PREEMPHASIS * samples[:-1], (1, FFT - WIDTH))
    offset = samples.unfold(0, WIDTH, HOP).mean(1, keepdim=True) * (1 - PREEMPHASIS)
    spectrum = torch.fft.rfft((emphasised.unfold(0, FFT, HOP) - offset).mul_(window))
    with torch.autocast("cpu", enabled=False):
        power: Tensor = (spectrum * spectrum.conj()).real.contiguous() @ banks
    return power.clamp_(min=torch.finfo(torch.float32).eps).log_()


def features_of(speech: Samples) -> Tensor:
    """Whole frames of features for speech at unit power."""
    fbank = filterbank(torch.from_numpy(speech * np.float32(0.05)))
    return fbank[: len(fbank) // ROWS_PER_FRAME * ROWS_PER_FRAME]
