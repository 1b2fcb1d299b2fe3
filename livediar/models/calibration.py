"""The numbers that differ between models: how to read their voice vectors, and their activity."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple


class TwoPeople(NamedTuple):
    """What each feature of two groups of pieces adds to the log-odds that they are two people.

    `benchmarks/fit.py` fits them.
    """

    base: float
    proof: float
    """From 0 to 1, with the speech on both sides."""
    likeness: float
    """The proof times the square of their likeness."""
    thin_proof: float
    """The proof times the thinness of the channel."""
    larger: float
    """The logarithm of the larger group's seconds: more speech offers more odd parts."""
    opposed: float
    """From 0 to 1, as the segmentation model has put them on different tracks."""
    succession: float
    """The proof, where one stops as the other begins: someone who moves sounds new, but their old sound is gone."""


class RightTurn(NamedTuple):
    """What each feature of a turn's start adds to the log-odds that the turn is its speaker's. Fitted likewise."""

    base: float
    belief: float
    """The log-odds that labelling gives its pieces."""
    main: float
    """The share of it in which the speaker is not the second of two."""
    speech: float
    """The mean log-odds of its frames."""
    youth: float
    """From 1 for a voice that has said nothing, towards 0."""


@dataclass(frozen=True)
class VoiceCalibration:
    """Likeness is a cosine corrected for the amount of speech: about 1 for one voice, 0.3 for two."""

    noise_seconds: float
    """The vector of so much speech is half voice and half noise."""
    passage_frames: int
    """The longest run of pieces that is embedded as one."""
    sharpness: float
    """Log-likelihood for each unit of a piece's likeness and each second of proof."""
    newcomer: float
    """A piece with less likeness to every voice sounds like someone new."""
    plain_cosine: float
    """Speech goes on unexamined only if the built-in model hears its voice there with this cosine."""
    two_people: TwoPeople
    caution: float
    """Taken from those odds. It is tuned on other voices than the fit's, which the built-in model was trained on."""
    rarity: float
    """Taken from a small group's odds, for each logarithm of the speech so far."""
    live_scrap: float
    """Taken from the odds of a voice of one second before the last pass; see `Tuning.scrap`."""
    right_turn: RightTurn


@dataclass(frozen=True)
class SpeechCalibration:
    bias: tuple[float, float]
    """Added to the log-odds that one speaks, and that a second does."""
    leave: float
    """The HMM's probability, at each frame, of ending a turn or a pause."""
    stay_frames: float
    """The pause over which the tie between two pieces of one track fades."""
    track_trust: float
    """The log-odds of one person that it gives when two groups alternate within one track."""
    usual_sharing: float
    """How far two people do that anyway."""
    notable_overlap: float
    """Above this probability of two at once, a step cannot rest."""
    vague_frames: float
    """Nor with more frames in doubt than this, where a look could settle them."""


CAMPPLUS = VoiceCalibration(
    noise_seconds=1.6,
    passage_frames=66,
    sharpness=36,
    newcomer=0.7,
    plain_cosine=0.3,
    two_people=TwoPeople(3.5, 6.7, -18.2, 4.0, -1.4, 3.1, -2.3),
    right_turn=RightTurn(-0.3, 0.25, -0.66, 1.08, -1.39),
    caution=-0.7,
    rarity=1.5,
    live_scrap=1.0,
)
BUILT_IN_VOICES = VoiceCalibration(
    noise_seconds=1.6,
    passage_frames=24,
    sharpness=42,
    newcomer=0.53,
    plain_cosine=0.25,
    two_people=TwoPeople(2.1, 5.7, -14.1, 1.0, -0.5, 2.9, -4.0),
    right_turn=RightTurn(-0.29, 0.27, 0.85, 0.14, -1.51),
    caution=0.3,
    rarity=1.0,
    live_scrap=0.3,
)
UNTRACKED_VOICES = replace(BUILT_IN_VOICES, two_people=TwoPeople(1.0, 9.0, -17.0, 1.0, -0.5, 2.9, -4.5))
"""Without the segmentation model no tracks keep people apart, so the amount of speech has to count for more."""
SEGMENTATION = SpeechCalibration(
    bias=(-0.4, 0.3),
    leave=0.15,
    stay_frames=20,
    track_trust=3.5,
    usual_sharing=0.2,
    notable_overlap=0.25,
    vague_frames=2,
)
BUILT_IN_SPEECH = SpeechCalibration(
    bias=(0.05, 0.3),
    leave=0.02,
    stay_frames=11,
    track_trust=3.5,
    usual_sharing=0.3,
    notable_overlap=0.4,
    vague_frames=math.inf,
)
