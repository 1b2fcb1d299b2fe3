"""The online classifier's last layer: one row for each voice, learnt from the stream."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from livediar.audio import Floats
from livediar.tracking.calibration import Calibration
from livediar.tracking.evidence import Indices, Pieces

MEMORY = 240.0
"""A voice remembers this much weight, about two minutes of speech, so that it follows a slow change."""
PRIOR_PAIRS = 40.0
"""How many pairs of pieces it takes for measured coherence to count as much as the expected one."""


@dataclass
class Totals:
    """Weighted sums over the pieces of each of several groups."""

    vector: Floats
    weight: Floats
    squares: Floats

    @classmethod
    def of(cls, pieces: Pieces, members: NDArray[np.bool_]) -> "Totals":
        """`members` is [groups, pieces]."""
        weights = members * pieces.clean
        return cls(weights @ pieces.vector, weights.sum(1), (weights**2).sum(1))

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.vector + other.vector, self.weight + other.weight, self.squares + other.squares)

    def __sub__(self, other: "Totals") -> "Totals":
        return Totals(self.vector - other.vector, self.weight - other.weight, self.squares - other.squares)

    def __getitem__(self, rows: Indices | list[int] | NDArray[np.bool_]) -> "Totals":
        return Totals(self.vector[rows], self.weight[rows], self.squares[rows])

    def mixed(self, shares: Floats) -> "Totals":
        """New groups that each take `shares` [new, old] of these."""
        return Totals(shares @ self.vector, shares @ self.weight, shares**2 @ self.squares)

    def coherence(self, expected: float, prior_pairs: float = PRIOR_PAIRS) -> Floats:
        """The mean cosine between two pieces of each group, drawn towards `expected` where there are few."""
        pairs = np.maximum(self.weight**2 - self.squares, 0)
        measured: Floats = ((self.vector**2).sum(1) - self.squares + expected * prior_pairs) / (pairs + prior_pairs)
        return measured.clip(expected / 4, 0.95)

    def compare(self, others: "Totals", coherence: float, prior_pairs: float) -> tuple[Floats, Floats]:
        """[these, others] twice: the cosine that endless speech would give, and how far that may be off."""
        weights = [np.maximum(groups.weight, 1e-3) for groups in (self, others)]
        these, those = (
            groups.vector / (weight * np.sqrt(groups.coherence(coherence, prior_pairs)))[:, None]
            for groups, weight in zip((self, others), weights, strict=True)
        )
        return these @ those.T, np.sqrt(1 / weights[0][:, None] + 1 / weights[1])


class Voices:
    """Each voice is the sum of its settled pieces and of those that are labelled with it now."""

    def __init__(self, dimensions: int, calibration: Calibration) -> None:
        self.calibration = calibration
        self.keys: Indices = np.zeros(0, np.intp)
        self.last_heard: Indices = np.zeros(0, np.intp)
        self.settled = Totals.of(Pieces.blank(0, dimensions), np.zeros((0, 0), bool))
        self._next_key = 0

    def __len__(self) -> int:
        return len(self.keys)

    def create(self) -> int:
        self._regroup(np.eye(len(self) + 1, len(self), dtype=np.float32))
        self.keys, self.last_heard = np.append(self.keys, self._next_key), np.append(self.last_heard, 0)
        self._next_key += 1
        return self._next_key - 1

    def remove(self, key: int, heir: int | None = None) -> None:
        """Drop a voice; its heir takes over what was learnt of it."""
        kept, shares = self.keys != key, np.eye(len(self), dtype=np.float32)
        if heir is not None:
            shares[self.keys == heir, ~kept] = 1
            self.last_heard[self.keys == heir] = self.last_heard[~kept | (self.keys == heir)].max()
        self._regroup(shares[kept])
        self.keys, self.last_heard = self.keys[kept], self.last_heard[kept]

    def _regroup(self, shares: Floats) -> None:
        self.settled = self.settled.mixed(shares)

    def members(self, pieces: Pieces) -> NDArray[np.bool_]:
        """[voices, pieces]."""
        members: NDArray[np.bool_] = self.keys[:, None] == pieces.voice
        return members

    def totals(self, pieces: Pieces) -> Totals:
        return self.settled + Totals.of(pieces, self.members(pieces))

    def settle(self, pieces: Pieces) -> None:
        """Take these pieces in for good."""
        self.last_heard = np.maximum(self.last_heard, (self.members(pieces) * pieces.end).max(1, initial=0))
        self.settled = self.totals(pieces)
        self._regroup(np.diag(MEMORY / np.maximum(self.settled.weight, MEMORY)))

    def stream_coherence(self, totals: Totals) -> float:
        """How alike two pieces of one voice are in this stream: low in a noisy room, high on a clean line."""
        expected = self.calibration.coherence
        return float((totals.coherence(expected) @ totals.weight + expected) / (totals.weight.sum() + 1))

    def scores(self, pieces: Pieces, totals: Totals) -> Floats:
        """[pieces, voices]: the log-likelihood of each voice against that of a newcomer."""
        calibration, coherence = self.calibration, self.stream_coherence(totals)
        # Each piece is compared with what the voice would be without it.
        own = self.members(pieces).T * pieces.clean[:, None]
        products = pieces.vector @ totals.vector.T
        lengths = np.sqrt(np.maximum((totals.vector**2).sum(1) - 2 * own * products + own**2, 1e-6))
        weights = np.maximum(totals.weight - own, 0)
        cosines = (products - own) / lengths
        # Little speech makes a noisy vector, which resembles everything less.
        noise = (1 - coherence) / coherence
        voice_share = weights / (weights + noise)
        piece_weight = pieces.weight[:, None].clip(0.3, 1.5)
        piece_share = piece_weight / (piece_weight + noise)
        mix = calibration.own_coherence
        level = (totals.coherence(coherence) / coherence) ** (mix / 2)
        likeness = cosines / np.sqrt(np.maximum(voice_share, 0.05) * piece_share) / level
        scores: Floats = (
            calibration.sharpness * pieces.weight[:, None] * voice_share * (likeness - calibration.newcomer)
        )
        return scores

