"""hmmlearn's Baum-Welch and Viterbi, with emissions that are computed and re-estimated for many rows at once."""

from typing import Any, Generic, TypeVar

import numpy as np
from hmmlearn.base import BaseHMM, ConvergenceMonitor
from numpy.typing import NDArray

from livediar.audio import Floats
from livediar.ergodic.features import Indices
from livediar.ergodic.gaussians import Gaussians, Mixtures, softmax

Probabilities = NDArray[np.float64]
Emissions = TypeVar("Emissions", Mixtures, Gaussians)

# The scaled forward pass is ten times as fast as the one in logs, but overflows on states that cannot be reached.
_NEVER = 1e-150
_PRIOR_COUNT = 0.1


class _FixedSteps(ConvergenceMonitor):  # type: ignore[misc]
    """Floors and priors can lower the likelihood a little, which hmmlearn's monitor would log as a fault."""

    def report(self, log_prob: float) -> None:
        self.iter += 1


class Hmm(BaseHMM, Generic[Emissions]):  # type: ignore[misc]
    """Starts and transitions that are zero at first stay so: they are the model's topology."""

    def __init__(self, emissions: Emissions, starts: Probabilities, transitions: Probabilities) -> None:
        super().__init__(n_components=len(starts), init_params="", implementation="scaling")
        self.emissions: Emissions = emissions
        self.starts, self.transitions = starts, transitions
        self._set_probabilities(starts, transitions)

    @classmethod
    def ergodic(cls, emissions: Emissions) -> "Hmm[Emissions]":
        """Any state may start, and may follow any other."""
        states = len(emissions.means)
        return cls(emissions, np.ones(states), np.eye(states) + 1 / states)

    def train(self, rows: Floats, lengths: Indices, steps: int) -> "Hmm[Emissions]":
        """Baum-Welch on consecutive pieces of the rows, each a sequence of its own."""
        self.n_iter, self.monitor_ = steps, _FixedSteps(0, steps, False)
        self.fit(rows, lengths)
        return self

    def occupancy(self, rows: Floats, lengths: Indices) -> Floats:
        """[rows, states]: the posterior of each state."""
        return np.asarray(self.predict_proba(rows, lengths), np.float32)

    def _set_probabilities(self, starts: Probabilities, transitions: Probabilities) -> None:
        self.startprob_ = starts / starts.sum() + _NEVER
        self.transmat_ = transitions / transitions.sum(axis=1, keepdims=True) + _NEVER

    # The rest are hmmlearn's hooks.

    def _init(self, rows: Floats, lengths: Indices | None = None) -> None:
        self.n_features = rows.shape[1]

    def _compute_log_likelihood(self, rows: Floats) -> Probabilities:
        return self.emissions.log_likelihoods(rows).astype(np.float64)

    def _compute_likelihood(self, rows: Floats) -> Probabilities:
        # Scaling a row changes no posterior, and keeps an outlier from underflowing.
        return softmax(self.emissions.log_likelihoods(rows))[0].astype(np.float64)

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        return {**super()._initialize_sufficient_statistics(), "rows": [], "occupancy": []}

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], rows: Floats, lattice: Probabilities, posteriors: Probabilities, *passes: object
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, rows, lattice, posteriors, *passes)
        stats["rows"].append(rows)
        stats["occupancy"].append(np.where(posteriors > 1e-9, posteriors, 0).astype(np.float32))

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        self._set_probabilities(
            (stats["start"] + _PRIOR_COUNT) * (self.starts > 0),
            (stats["trans"] + _PRIOR_COUNT) * (self.transitions > 0),
        )
        self.emissions = self.emissions.refitted(np.concatenate(stats["rows"]), np.concatenate(stats["occupancy"]))
