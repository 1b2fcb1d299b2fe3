"""diart 0.9.2 as `accuracy.py` runs it, on livediar's two pretrained models: each file's turns go to NAME.rttm.

It needs an environment of its own, from diart-requirements.txt, and 16 kHz audio.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import soundfile
import torch
from diart import SpeakerDiarization, SpeakerDiarizationConfig
from diart.models import EmbeddingModel, SegmentationModel
from pyannote.core import Annotation, Segment, SlidingWindow, SlidingWindowFeature
from torchaudio.compliance.kaldi import fbank

from contestant import arguments, compete

RATE = 16_000
WINDOW_SECONDS, STEP_SECONDS = 5.0, 0.5
TUNED = {"tau_active": 0.6, "rho_update": 0.1, "delta_new": 0.9}
"""Better on the benchmark's sets than diart's defaults of 0.6, 0.3 and 1."""
SPEAKERS_OF_CLASS = torch.tensor(
    [[float(speaker in members) for speaker in "ABC"] for members in ("", "A", "B", "C", "AB", "AC", "BC")]
)
FEWEST_ROWS = 3


class OnnxModule(torch.nn.Module):
    def __init__(self, path: Path) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)

    def infer(self, batch: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self.session.run(None, {self.session.get_inputs()[0].name: batch.numpy()})[0])


class Segmentation(OnnxModule):
    def forward(self, waveforms: torch.Tensor) -> torch.Tensor:
        return SPEAKERS_OF_CLASS[self.infer(waveforms).argmax(-1)]


class Embedding(OnnxModule):
    def forward(self, waveforms: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """diart repeats the window for each local speaker. Only that speaker's frames are embedded."""
        vectors, active = torch.full((len(weights), 192), torch.nan), weights > 0.5
        if active.any():
            rows = fbank(waveforms[0], num_mel_bins=80)
            rows -= rows.mean(0)
            for speaker, frames in enumerate(active[:, torch.arange(len(rows)) * active.shape[1] // len(rows)]):
                if frames.sum() >= FEWEST_ROWS:
                    vectors[speaker] = self.infer(rows[frames][None])[0]
        return vectors


def turns_of(samples: Any, config: SpeakerDiarizationConfig) -> Annotation:
    pipeline, turns, window = SpeakerDiarization(config), Annotation(), int(WINDOW_SECONDS * RATE)
    # Silence at the end lets the delayed output cover the whole recording.
    padded = np.pad(samples, (0, max(window - len(samples), int(config.latency * RATE))))[:, None]
    for start in range(0, len(padded) - window + 1, int(STEP_SECONDS * RATE)):
        clock = SlidingWindow(start=start / RATE, duration=1 / RATE, step=1 / RATE)
        ((latest, _),) = pipeline([SlidingWindowFeature(padded[start : start + window], clock)])
        for segment, track, speaker in latest.itertracks(yield_label=True):
            turns[segment, track] = speaker
    return turns.support(0.05).crop(Segment(0, len(samples) / RATE))


def main() -> None:
    options = arguments()
    torch.set_num_threads(1)
    segmentation = Segmentation(next(options.model_dir.glob("pyannote*.onnx")))
    embedding = Embedding(next(options.model_dir.glob("*campplus*.onnx")))
    config = SpeakerDiarizationConfig(
        SegmentationModel(lambda: segmentation),
        EmbeddingModel(lambda: embedding),
        duration=WINDOW_SECONDS,
        step=STEP_SECONDS,
        latency=options.latency,
        device=torch.device("cpu"),
        **TUNED,
    )

    def diarise(path: Path) -> None:
        turns = turns_of(soundfile.read(path, dtype="float32")[0], config)
        turns.uri = "recording"
        (options.out / f"{path.stem}.rttm").write_text(turns.to_rttm())

    compete(options.audio, diarise)


if __name__ == "__main__":
    main()
