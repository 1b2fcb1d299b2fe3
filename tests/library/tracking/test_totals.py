import numpy as np
import pytest

from livediar.models.interface import unit
from livediar.tracking.totals import Totals


def group(voices, pieces, rng):
    """Two-second pieces, of each voice in turn."""
    noise = unit(rng.standard_normal((pieces, voices.shape[1])))
    vectors = unit(voices[np.arange(pieces) % len(voices)] + noise * 0.8**0.5)
    return Totals(sum(Totals.row_of(vector, 2.0, noise_seconds=1.6) for vector in vectors))


@pytest.mark.parametrize("seed", range(3))
def test_a_large_blend_of_people_is_no_more_like_a_stranger_than_its_members_are(seed):
    rng = np.random.default_rng(seed)
    stranger, *members = unit(unit(rng.standard_normal((9, 192))) + unit(rng.standard_normal(192)))
    newcomer, again, blend = (
        group(np.array(voices), 150, rng).directions(1.0, 3.0) for voices in ([stranger], [stranger], members)
    )
    assert newcomer @ again == pytest.approx(1, abs=0.05)
    assert newcomer @ blend == pytest.approx(np.mean(members @ stranger), abs=0.05)
