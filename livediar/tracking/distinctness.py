"""The one question behind admitting, splitting and merging voices: are two groups of pieces two people?"""

from typing import NamedTuple

import numpy as np

from livediar.audio import Floats
from livediar.tracking.labelling import Neighbourhood
from livediar.tracking.spans import Mask
from livediar.tracking.totals import Totals
from livediar.tracking.voices import Voices


class Groups(NamedTuple):
    members: Mask
    """[groups, pieces]."""
    totals: Totals
    """Of the members, and of whatever has settled."""


def distinctness(around: Neighbourhood, some: Groups, others: Groups, coherence: float, voices: Voices) -> Floats:
    """[some, others]: positive where two groups are more likely two people than one."""
    calibration = voices.calibration
    likeness, scarcity = some.totals.compare(others.totals, coherence, calibration.prior_pairs)
    allied = [groups.members @ around.allies for groups in (some, others)]
    together = allied[0] @ others.members.T
    apart = some.members @ around.rivals @ others.members.T
    within = np.minimum((allied[0] * some.members).sum(1)[:, None], (allied[1] * others.members).sum(1))
    # People take turns. Groups that alternate within one track are one person's vowels and consonants.
    interleaved = together / (together + within + 1)
    # The tracks tell people apart within one window, whatever the channel does to their voices.
    opposed = apart / (apart + together + 1)
    # The more of a vector is voice and the less is noise, the more a small difference means.
    threshold = calibration.same_voice + calibration.adapt * (coherence - calibration.coherence)
    margin: Floats = threshold - likeness - calibration.doubt * scarcity
    if voices.naming.roster.people:
        these, those = (np.tanh(voices.naming.fit(groups.totals, coherence) / 0.1) for groups in (some, others))
        # Groups that sound like one enrolled person belong together; if only one of them does, they do not.
        margin -= calibration.name_trust * (these.clip(min=0) @ those.T + these @ those.clip(min=0).T).clip(-1, 1)
    return margin + calibration.apart_trust * opposed - calibration.together_trust * interleaved
