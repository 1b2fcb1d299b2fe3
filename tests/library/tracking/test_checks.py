from dataclasses import replace

import numpy as np
import pytest

from livediar.models.calibration import SEGMENTATION
from livediar.models.interface import WINDOW_FRAMES, Activity, whole_reach
from livediar.models.recognition import BUILT_IN
from livediar.roster import Person, Roster
from livediar.tracking.checks import Checks
from livediar.tracking.evidence import Pieces
from livediar.tracking.totals import Totals
from livediar.tracking.two_names import odds_by_voiceprints

CALIBRATION = replace(BUILT_IN, half_seconds=2.5, even=0.325, same_room=0.32, slope=29, usual_gap=4, full_fit=15)
"""The cosines below are chosen for these numbers, which stay when the model is trained anew."""
ADA, BEN, GUEST = np.eye(3, dtype=np.float32)
ROSTER = Roster((Person("1", "Ada"), Person("2", "Ben")), np.array([ADA, BEN]), "", CALIBRATION)


def pieces_of(*turns):
    """Each turn is a vector, its voice and its frames."""
    pieces = Pieces.blank(len(turns), 3)
    vectors, pieces.voice[:], frames = zip(*turns, strict=True)
    pieces.sums[:] = [Totals.row_of(vector, count / 25, 0) for vector, count in zip(vectors, frames, strict=True)]
    pieces.end[:], pieces.alone[:] = np.cumsum(frames), True
    pieces.start[:] = pieces.end - frames
    return pieces


@pytest.mark.parametrize("step", [6, 12, 25, 60])
def test_only_overlaps_are_embedded_whatever_the_step(step):
    class Source:
        def whole(self, start, end):
            assert now - whole_reach() <= start < end <= now
            asked.append(end)
            return ADA

    count, checks, asked = np.zeros((600, 2), np.float32), Checks(), []
    count[:, 0] = count[200:260, 1] = 1
    for now in range(step, 600, step):
        first = max(0, now - WINDOW_FRAMES)
        checks.hear(Activity(first, count[first:now], None, None, SEGMENTATION), Source())
    assert asked == [216, 228, 240, 252, 264, 276]


def test_a_guests_second_is_refused_and_another_members_left_to_the_tracker():
    pieces = pieces_of((ADA, 0, 200), (GUEST, 0, 60), (BEN, 1, 200), (GUEST, 2, 200))
    ada = Checks().odds(0, 660, ROSTER, dict(enumerate(ROSTER.people)), pieces)[0]
    assert ada[100] > 0 > max(ada[230], ada[560])
    assert np.isnan(ada[360])


def test_a_lookalike_who_passes_for_a_person_is_still_kept_apart_from_them():
    def odds(cosine):
        first, second = (fit * ADA + (1 - fit**2) ** 0.5 * GUEST for fit in (0.9, cosine))
        some = np.array([[True, False]])
        return odds_by_voiceprints(ROSTER, pieces_of((first, 0, 300), (second, 1, 300)), some, ~some)[0]

    assert odds(0.8) < 0 < odds(0.55)
