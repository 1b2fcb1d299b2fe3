"""What an HMM's states emit. Features are standardised, so one variance floor suits them all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from livediar.audio import Floats

VARIANCE_FLOOR = 0.03
SHRINKAGE_ROWS = 100
"""A covariance seen in this many rows is pulled half way to its diagonal."""

_NEGLIGIBLE = 0.02
_BLOCK_ROWS = 256


def softmax(log_values: Floats) -> tuple[Floats, Floats]:
    """The shares along the last axis, and the log of their sum."""
    peak = log_values.max(axis=-1, keepdims=True)
    # The floor keeps out denormal numbers, which are slow.
    values = np.exp(np.maximum(log_values - peak, -40))
    total = values.sum(axis=-1, keepdims=True)
    return values / total, (peak + np.log(total))[..., 0]


@dataclass(frozen=True)
class Mixtures:
    """A mixture of diagonal Gaussians for each state."""

    weights: Floats
    """[states, mixtures]"""
    means: Floats
    """[states, mixtures, features]"""
    variances: Floats

    @classmethod
    def flat(cls, rows: Floats, states: int, mixtures: int, rng: np.random.Generator) -> "Mixtures":
        """Every Gaussian has the rows' mean and variance, and a nudge without which none could come to differ."""
        shape = (states, mixtures, rows.shape[1])
        variances = np.broadcast_to(np.maximum(rows.var(axis=0), VARIANCE_FLOOR), shape)
        means = rows.mean(axis=0) + 0.2 * np.sqrt(variances) * rng.standard_normal(shape, np.float32)
        return cls(np.full(shape[:2], 1 / mixtures, np.float32), means, variances)

    def log_likelihoods(self, rows: Floats) -> Floats:
        """[rows, states]"""
        return softmax(self._by_gaussian(rows))[1]

    def refitted(self, rows: Floats, occupancy: Floats) -> "Mixtures":
        """One step of EM, given each row's share in each state."""
        shares = (softmax(self._by_gaussian(rows))[0] * occupancy[:, :, None]).reshape(len(rows), -1)
        # One row's worth of the old values keeps a Gaussian that got no rows defined.
        counts = shares.sum(axis=0).reshape(self.weights.shape) + 1
        means = ((shares.T @ rows).reshape(self.means.shape) + self.means) / counts[..., None]
        squares = (shares.T @ rows**2).reshape(self.means.shape) + self.variances + self.means**2
        variances = np.maximum(squares / counts[..., None] - means**2, VARIANCE_FLOOR)
        return Mixtures(counts / counts.sum(axis=1, keepdims=True), means, variances)

    def _by_gaussian(self, rows: Floats) -> Floats:
        factors, offsets = self._quadratic
        values: Floats = np.hstack([rows, rows**2]) @ factors + offsets
        return values.reshape(len(rows), *self.weights.shape)

    @cached_property
    def _quadratic(self) -> tuple[Floats, Floats]:
        factors = np.concatenate([self.means / self.variances, -0.5 / self.variances], axis=2)
        spread = (self.means**2 / self.variances + np.log(2 * np.pi * self.variances)).sum(axis=2)
        return factors.reshape(self.weights.size, -1).T, (np.log(self.weights) - spread / 2).ravel()


@dataclass(frozen=True)
class Gaussians:
    """One Gaussian with full covariance for each state, kept as sums so that data can be added and taken away."""

    counts: Floats
    """[states]"""
    sums: Floats
    """[states, features]"""
    products: Floats
    """[states, features, features]"""

    @classmethod
    def of(cls, rows: Floats, occupancy: Floats) -> "Gaussians":
        occupancy = np.where(occupancy > _NEGLIGIBLE, occupancy, 0)
        products = []
        for shares in occupancy.T:
            used = np.flatnonzero(shares)
            weighted = rows[used] * np.sqrt(shares[used, None])
            products.append(weighted.T @ weighted)
        return cls(occupancy.sum(axis=0) + 1e-3, occupancy.T @ rows, np.stack(products))

    def __add__(self, other: "Gaussians") -> "Gaussians":
        return Gaussians(self.counts + other.counts, self.sums + other.sums, self.products + other.products)

    def worth(self, rows: float) -> "Gaussians":
        """The same Gaussians as if each had been seen in that many rows: a prior to add data to."""
        scale = rows / self.counts
        return Gaussians(self.counts * scale, self.sums * scale[:, None], self.products * scale[:, None, None])

    @property
    def means(self) -> Floats:
        return self.sums / self.counts[:, None]

    @cached_property
    def whiteners(self) -> Floats:
        """[states, features, features], lower triangular: each makes its state's covariance the identity."""
        identity, counts = np.eye(self.sums.shape[1]), self.counts[:, None, None]
        covariances = self.products / counts - self.means[:, :, None] * self.means[:, None]
        trust = counts / (counts + SHRINKAGE_ROWS)
        shrunk = covariances * (trust + (1 - trust) * identity) + VARIANCE_FLOOR * identity
        return np.linalg.inv(np.linalg.cholesky(shrunk)).astype(np.float32)

    def log_likelihoods(self, rows: Floats) -> Floats:
        """[rows, states]"""
        states, features = self.sums.shape
        centres = np.einsum("sij,sj->si", self.whiteners, self.means).ravel()
        offsets = np.log(np.einsum("sii->si", self.whiteners)).sum(axis=1) - features / 2 * np.log(2 * np.pi)
        result = np.empty((len(rows), states), np.float32)
        for start in range(0, len(rows), _BLOCK_ROWS):
            white = rows[start : start + _BLOCK_ROWS] @ self.whiteners.reshape(-1, features).T
            white -= centres
            white = white.reshape(-1, states, features)
            result[start : start + _BLOCK_ROWS] = offsets - np.einsum("rsf,rsf->rs", white, white) / 2
        return result

    def refitted(self, rows: Floats, occupancy: Floats) -> "Gaussians":
        return Gaussians.of(rows, occupancy)

    def row_scores(self, rows: Floats) -> Floats:
        """Each row's log likelihood, with the states weighted by how much they are used."""
        return softmax(self.log_likelihoods(rows) + np.log(self.counts / self.counts.sum()))[1]
