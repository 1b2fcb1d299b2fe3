"""The few numbers that say how to read one speaker model's similarities."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    coherence: float = 0.27
    sharpness: float = 8.0
    newcomer: float = 0.7
    same_voice: float = 0.74
    adapt: float = 0.7
    novelty: float = 0.5
    prior_pairs: float = 4
    doubt: float = 0.22
    birth_margin: float = -0.03
    split_margin: float = 0.03
    keep: float = 0.05
    apart_trust: float = 0.28
    together_trust: float = 0.45
    spectral_tracks: float = 0.1
    spectral_smooth: float = 0.5
    smallest_split: float = 2.5
    stay_frames: float = 25
    rival_frames: float = 25
    rival: float = 0.95
    jump: float = 0.02
    smallest_voice: float = 1.4
    popularity: float = 0.2
    own_coherence: float = 0.5
    live_pause: int = 6
    live_turn: int = 5
    final_pause: int = 6
    final_turn: int = 5
    leave: float = 0.15
    bias: float = -0.4
    bias2: float = 0.3
    named: float = 0.5
    name_doubt: float = 0.15
    name_trust: float = 0.1
    enrolled_sharpness: float = 5
    same_person: float = 0.7
    other_person: float = 0.3
    caution: float = 1.0
    caution_final: float = 0.0
    caution2: float = 0.0
    guess: float = 0.5
    nearest: float = 0.7
    hidden: float = 2.2
    certain: float = 2.2
    silent: float = 2.2
    piece_power: float = 1.0
    floor: int = 5
    overlap_weight: float = 0.5
    overlap_reach: int = 500
    review: int = 96


CAMPPLUS = Calibration()
BUILT_IN = Calibration(coherence=0.2, sharpness=8, bias=0.3, bias2=0.8, caution=0.5, same_voice=0.68, newcomer=0.62, together_trust=0.3, named=0.5, same_person=0.75, other_person=0.25)
