"""Sums over groups of pieces, and what can be read from them.

A piece's vector is scaled to be its voice times its seconds, plus noise. So vectors of any length add up, and the
product of two different pieces, for each square second, measures their voices alone.
"""

from dataclasses import dataclass

import numpy as np

from livediar.audio import Floats

EXTRA_COLUMNS = 3
LARGE_SECONDS, LEAST_COHERENT = 100.0, 0.95
"""A group this large and less coherent than usual holds several people. Taken for one, it would resemble everybody."""
_TINY = np.float32(1e-3)


@dataclass(frozen=True)
class Totals:
    """One row for each group. Rows add and subtract."""

    rows: Floats
    """The vector, then the seconds, their squares, and the squared lengths of the pieces' vectors."""

    @staticmethod
    def row_of(vector: Floats, seconds: float, noise_seconds: float) -> Floats:
        """For one piece with this unit vector."""
        power = seconds * (seconds + noise_seconds)
        return np.concatenate([vector * power**0.5, (seconds, seconds**2, power)], dtype=np.float32)

    @property
    def vector(self) -> Floats:
        return self.rows[..., :-EXTRA_COLUMNS]

    @property
    def weight(self) -> Floats:
        """In seconds."""
        return self.rows[..., -3]

    def pairs(self) -> tuple[Floats, Floats]:
        """Summed over all pairs of different pieces in a group: their vectors' products, and their seconds'."""
        vector = self.vector
        return np.vecdot(vector, vector) - self.rows[..., -1], np.maximum(self.weight**2 - self.rows[..., -2], 0)

    def stream_coherence(self) -> float:
        """How alike the pieces of one voice are: below 1 in a noisy room, above it on a clean line."""
        products, pairs = self.pairs()
        return float((coherence(products, pairs, 1.0, 4.0) @ self.weight + 1) / (self.weight.sum() + 1))

    def directions(self, usual: float, usual_pairs: float) -> Floats:
        """The product of two of these is their likeness: the cosine that endless speech would give."""
        own = coherence(*self.pairs(), usual, usual_pairs)
        own = np.maximum(own, usual * LEAST_COHERENT * (self.weight > LARGE_SECONDS), dtype=np.float32)
        directions: Floats = self.vector / (np.maximum(self.weight, _TINY) * np.sqrt(own))[..., None]
        return directions


def coherence(products: Floats, pairs: Floats, usual: float, usual_pairs: float) -> Floats:
    """The mean product for each square second, drawn towards `usual` where there are few pairs."""
    measured: Floats = np.maximum((products + usual * usual_pairs) / (pairs + usual_pairs), usual / 4)
    return measured


def precision(some: Floats, others: Floats) -> Floats:
    """From 0 to 1: how much the likeness of so many seconds and so many proves."""
    proof: Floats = np.reciprocal(1 / np.maximum(some, _TINY) + 1 / np.maximum(others, _TINY) + 1)
    return proof
