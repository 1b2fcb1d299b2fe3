"""Every number that the tracker's accuracy depends on. Those that differ between models are in their calibration."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """`benchmarks/tune.py` searches these. A frame is 40 ms, and odds are natural logarithms."""

    # Pieces
    shortest_piece: int = 5
    worth_waiting_for: int = 8
    """A run that is still growing is cut at this many frames, or sooner if the latency leaves no time to wait."""
    overlap_weight: float = 0.5
    """What a second of a piece in an overlap is worth."""
    passage_pause: int = 8
    """A passage runs on across a pause of so many frames."""
    longer_passage: float = 0.07
    """A long run is cut where its sides differ most, in units of noise. Each second before the cut adds this."""
    doubtful: float = 0.9
    """Pieces with less confidence are embedded together without waiting for more."""
    well_known: float = 10
    plain_likeness: float = 0.85
    """A passage is not embedded again if it has this likeness to a voice of so many seconds."""

    # Resting
    sure: float = 0.95
    """The confidence with which a piece can go on unexamined."""
    plain_lead: float = 0.05
    """The built-in model must also hear its voice with a cosine this much above any other's."""
    longest_rest: int = 36

    # Labels
    jump: float = 0.05
    """The chance of each voice that a piece's neighbours do not suggest."""
    popularity: float = 0.5
    """That chance grows with this power of a voice's speech."""
    rivalry: float = 0.95
    """How surely a piece on another track is another voice."""
    rival_frames: float = 25
    """The distance over which that fades."""
    loyalty: float = 4.0
    """How strongly a piece stays with a voice that it is most of."""
    lenience: float = 0.12
    """Likeness granted to well-known voices, so that a piece which fits none well does not go to a scrap."""
    usual_pairs: float = 3.0
    """The square seconds of a voice's own pairs of pieces that count as much as the stream's coherence."""

    # The set of voices
    smallest_newcomer: float = 0.55
    smallest_split: float = 1.2
    """In seconds."""
    admit_odds: float = 0.6
    split_odds: float = 0.8
    """The odds of two people above which a voice is made."""
    merge_odds: float = 0.0
    """The odds below which two are merged."""
    count_odds: float = 4.0
    """Added while there are fewer voices than the user said."""
    scrap: float = 9.0
    """What the last pass takes from the odds of a voice of one second. It falls with the square of its speech."""

    # Turns
    shortest_pause: int = 6
    shortest_turn: int = 5
    floor_frames: int = 4
    """It takes this long alone to have the floor."""
    live_caution: float = 0.6
    """A wrong speaker is worse than a late one, since hindsight fills the hole."""
    wary_caution: float = 1.5
    """The same where the doubtful speech may be an ignored voice's."""
    second_on_track: float = 0.08
    second_nearby: float = 0.08
    second_popular: float = 0.04
    """Cosine added for a second speaker: whose track it is, who speaks around it, and per log of their speech."""
    nearby_frames: float = 40
    certain: float = 2.2
    silent: float = -1.2
    """The bounds of a frame's odds, since neighbouring frames repeat one opinion."""
    paused: float = -0.6
    """Silence says less against the speaker around it than another voice does: people pause within a turn."""


TUNING = Tuning()
