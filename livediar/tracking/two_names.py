"""What the voiceprints say on whether two groups of pieces are two people.

A guest who is merged into a member takes the name for good, so they say more against a merge than for one.
"""

import numpy as np

from livediar.audio import Floats
from livediar.roster import Roster
from livediar.tracking.evidence import Pieces
from livediar.tracking.spans import Mask

MOST_EVIDENCE, GROUP_PRIOR = 6.0, 0.1
"""How far a voiceprint is believed, and the odds of each person beforehand."""
APART, TOGETHER = 2.5, 0.5
"""The say of who each group seems to be, against a merge and for one."""
RECOGNISED = 3.0
"""The evidence from which a group is taken for a person, whom the other group must then fit about as well."""
GAP, GAP_SECONDS = 2.0, 4.0
"""The log-odds for each unit by which their fits differ beyond the usual, and the speech that it takes."""


def odds_by_voiceprints(roster: Roster, pieces: Pieces, some: Mask, others: Mask) -> Floats:
    """For each row of `some` and that of `others`: what is added to the log-odds of two people."""
    totals = pieces.totals(np.concatenate([some, others]))
    seconds = np.maximum(totals.weight, 1e-3)
    return _by_identity(roster, totals.vector, seconds) + _by_fit(roster, totals.vector, seconds)


def _by_identity(roster: Roster, vectors: Floats, seconds: Floats) -> Floats:
    evidence = roster.evidence(vectors, seconds, learnt=False)
    first, second = np.split(GROUP_PRIOR * np.exp(evidence.clip(-MOST_EVIDENCE, MOST_EVIDENCE)), 2)
    # Each is an enrolled person or a stranger. Whether two strangers are one is not for this to say.
    one = 1 + np.vecdot(first, second) / GROUP_PRIOR
    two = (1 + first.sum(1)) * (1 + second.sum(1)) - np.vecdot(first, second)
    odds: Floats = np.log(two / one)
    return np.where(odds > 0, APART * odds, TOGETHER * odds)


def _by_fit(roster: Roster, vectors: Floats, seconds: Floats) -> Floats:
    """A lookalike may pass for the person, but fits far worse than the person does."""
    first, second = np.split(np.minimum(roster.fit(vectors, seconds), roster.calibration.full_fit), 2)
    is_recognised = np.maximum(*np.split(roster.evidence(vectors, seconds, learnt=False), 2)) > RECOGNISED
    noise = np.sqrt(1 + np.add(*np.split(GAP_SECONDS / seconds, 2)))
    gap = (np.abs(first - second) * is_recognised).max(1) / noise
    odds: Floats = GAP * np.maximum(gap - roster.calibration.usual_gap, 0)
    return odds
