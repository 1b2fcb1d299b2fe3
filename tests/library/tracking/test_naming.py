from dataclasses import replace

import numpy as np
import pytest

from livediar.models.recognition import BUILT_IN
from livediar.roster import Person, Roster
from livediar.tracking.evidence import Pieces
from livediar.tracking.naming import Naming
from livediar.tracking.totals import Totals

CALIBRATION = replace(BUILT_IN, half_seconds=2.5, even=0.325, same_room=0.32, slope=29, usual_gap=4, full_fit=15)
"""The cosines below are chosen for these numbers, which stay when the model is trained anew."""
ADA = np.eye(1, 2, dtype=np.float32)


def named(cosines, rooms=None):
    """Which of some voices of 20 s, with these cosines to Ada, get her name."""
    naming, rows = Naming(), [Totals.row_of(np.array([cosine, (1 - cosine**2) ** 0.5]), 20, 1) for cosine in cosines]
    naming.roster = Roster((Person("1", "Ada"),), ADA, "", CALIBRATION, rooms)
    return [one.voice for one in naming.update(np.arange(len(rows)), Totals(np.array(rows)), Pieces.blank(0, 2))]


@pytest.mark.parametrize(("cosines", "voices"), [([0.5], [0]), ([0.5, 0.8], [1]), ([0.7, 0.8], [0, 1])])
def test_a_lookalike_is_not_named_beside_the_person(cosines, voices):
    assert named(cosines) == voices


def test_learning_does_not_let_a_lookalike_in():
    assert (named([0.58], ADA[None]), named([0.8], ADA[None])) == ([], [0])


def test_a_voice_that_fits_well_keeps_its_name_beside_one_that_fits_better():
    assert named([0.62, 0.98]) == [0, 1]


@pytest.mark.parametrize(("company", "is_withheld"), [(0, False), (3, True)])
def test_among_ignored_voices_a_doubtful_one_is_taken_for_ignored_too(company, is_withheld):
    naming, voices = Naming(), np.eye(5, dtype=np.float32)
    people = tuple(Person(str(number), str(number), ignored=True) for number in range(4))
    naming.roster = Roster(people, voices[:4], "", CALIBRATION)
    rows = [Totals.row_of(vector, 20, 1) for vector in (0.3 * voices[3] + 0.954 * voices[4], *voices[:company])]
    naming.update(np.arange(len(rows)), Totals(np.array(rows)), Pieces.blank(0, 5))
    assert (0 in naming.withheld) == is_withheld
