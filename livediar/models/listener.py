"""The models in use, and one stream's way through them."""

from dataclasses import dataclass

from livediar.audio import FRAME, Samples
from livediar.audio.features import RollingFeatures
from livediar.audio.gate import EnergyGate
from livediar.audio.ring import Ring
from livediar.models.interface import WINDOW_FRAMES, Activity, VoiceSource
from livediar.models.network import Network
from livediar.models.segmentation import FastSegmentation, Segmentation, window_activity
from livediar.models.streaming import StreamingListener, is_streaming
from livediar.models.windowed import WindowedVoices
from livediar.tracking.calibration import Calibration

FEATURE_FRAMES = 72
"""As far back as a piece can begin."""


@dataclass(frozen=True)
class SpeakerModel:
    network: Network
    dimensions: int
    calibration: Calibration
    fingerprint: str
    """Voiceprints are comparable only under one fingerprint."""


@dataclass(frozen=True)
class Models:
    """Loaded once, and shared by all streams and threads."""

    speaker: SpeakerModel
    segmentation: Segmentation | FastSegmentation | None
    built_in: SpeakerModel
    names: dict[str, str]
    """The model in each role, `speaker` and `speech`."""
    fallbacks: dict[str, str]
    """For each role in which the built-in model stands in for a pretrained one, the reason."""

    def listen(self) -> "Listener":
        return Listener(self)


class Listener:
    def __init__(self, models: Models) -> None:
        self.audio = Ring((WINDOW_FRAMES + 2) * FRAME)
        self._gate = EnergyGate()
        features = RollingFeatures(self.audio, FEATURE_FRAMES)
        self._score_window = models.segmentation.scorer(self.audio) if models.segmentation else None
        self._streaming: list[StreamingListener] = []
        if not self._score_window:
            self._streaming.append(StreamingListener(models.built_in.network, features, models.built_in.dimensions))
        self.voices: VoiceSource
        if is_streaming(models.speaker.network):
            if not self._streaming or models.speaker is not models.built_in:
                self._streaming.append(StreamingListener(models.speaker.network, features, models.speaker.dimensions))
            self.voices = self._streaming[-1]
        else:
            self.voices = WindowedVoices(models.speaker.network, features)
        self.delay = max((listener.delay for listener in self._streaming), default=0)
        """How many frames the activity lags the audio."""

    def hear(self, samples: Samples) -> Activity | None:
        """Take one step of audio. While the gate is shut no network runs, and there is no activity."""
        start = self.audio.end // FRAME
        self.audio.extend(samples)
        if not self._gate.is_open(samples):
            return None
        end = self.audio.end // FRAME
        for listener in self._streaming:
            listener.advance(start, end)
        if not self._score_window:
            return self._streaming[0].activity()
        return window_activity(self._score_window, end).until(end - self.delay)
