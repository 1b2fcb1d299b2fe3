"""The few numbers that say how to read one speaker model's similarities."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    coherence: float = 0.27
    sharpness: float = 8.0
    newcomer: float = 0.5
    same_voice: float = 0.66
    doubt: float = 0.25
    split_doubt: float = 0.1
    track_trust: float = 0.15
    stay_frames: float = 25
    rival_frames: float = 25
    rival: float = 0.8
    jump: float = 0.05
    birth: float = 1.4
    popularity: float = 0.2
    own_coherence: float = 0.5
    adapt: float = 0.0
    live_pause: int = 8
    live_turn: int = 5
    final_pause: int = 8
    final_turn: int = 5
    leave: float = 0.02
    bias: float = 0.0
    bias2: float = 0.0
    clip: float = 0.1


CAMPPLUS = Calibration()
BUILT_IN = Calibration()
