"""Changes the set of voices: admits newcomers, splits two people apart and merges duplicates."""

from typing import NamedTuple

import numpy as np

from livediar.audio import Floats
from livediar.models.interface import unit
from livediar.tracking.evidence import NOBODY, Pieces
from livediar.tracking.labelling import Neighbourhood
from livediar.tracking.spans import Mask
from livediar.tracking.voices import Totals, Voices

LINKED = 0.2
SMALLEST_SPLIT = 2.5
SPLIT_ROUNDS = 3


class Merge(NamedTuple):
    duplicate: int
    into: int


def admit_newcomer(around: Neighbourhood, voices: Voices) -> bool:
    """Make a voice of the heaviest group of linked pieces that fit nobody, if it is heavy enough."""
    pieces = around.pieces
    strays = pieces.voice == NOBODY
    if not strays.any():
        return False
    groups = ((around.allies > LINKED) | np.eye(len(pieces), dtype=bool))[strays] & strays
    weights = groups @ pieces.clean
    if len(voices) and weights.max() < voices.calibration.birth:
        return False
    _found(groups[weights.argmax()], pieces, voices)
    return True


def split_one(around: Neighbourhood, voices: Voices, eagerness: float) -> bool:
    """Split the voice that most clearly holds two people, if any does."""
    pieces, totals = around.pieces, voices.totals(around.pieces)
    coherence = voices.stream_coherence(totals)
    smoothed = unit((around.allies + np.eye(len(pieces), dtype=np.float32)) @ (pieces.vector * pieces.clean[:, None]))
    best, leavers = -eagerness, None
    for row, members in enumerate(voices.members(pieces) & (pieces.clean > 0)):
        if totals.weight[row] < 2 * SMALLEST_SPLIT or pieces.clean @ members < SMALLEST_SPLIT:
            continue
        sides = _two_sides(pieces, smoothed, members, totals.vector[row])
        halves = voices.settled[[row]].mixed(np.array([[1], [0]], np.float32)) + Totals.of(pieces, sides)
        if halves.weight.min() < SMALLEST_SPLIT:
            continue
        margin = _distinctness(around, sides, halves, voices, coherence)[0, 1] - voices.calibration.split_doubt
        if margin > best:
            # The heavier side keeps the id, unless the settled past belongs to the other.
            stays = 0 if voices.settled.weight[row] > 0 else int(halves.weight.argmax())
            best, leavers = margin, sides[1 - stays]
    if leavers is not None:
        _found(leavers, pieces, voices)
    return leavers is not None


def merge_one(around: Neighbourhood, voices: Voices, eagerness: float) -> Merge | None:
    """Merge the two voices that are most clearly one person, if any are."""
    if len(voices) < 2:
        return None
    pieces, totals = around.pieces, voices.totals(around.pieces)
    distinctness = _distinctness(around, voices.members(pieces), totals, voices, voices.stream_coherence(totals))
    np.fill_diagonal(distinctness, np.inf)
    pair = np.unravel_index(distinctness.argmin(), distinctness.shape)
    if distinctness[pair] >= eagerness:
        return None
    merge = Merge(*(int(voices.keys[row]) for row in sorted(pair, key=lambda row: totals.weight[row])))
    for labels in (pieces.voice, pieces.guess):
        labels[labels == merge.duplicate] = merge.into
    voices.remove(*merge)
    return merge


def _found(members: Mask, pieces: Pieces, voices: Voices) -> None:
    pieces.voice[members] = pieces.guess[members] = voices.create()
    pieces.confidence[members] = 0.5


def _two_sides(pieces: Pieces, smoothed: Floats, members: Mask, whole: Floats) -> Mask:
    """[2, pieces]: two-means on a voice's pieces, begun from the stretch that fits it least."""
    seed = smoothed[np.where(members, smoothed @ whole, np.inf).argmin()]
    other = seed
    for _ in range(SPLIT_ROUNDS):
        leaves = members & (smoothed @ (unit(other) - unit(whole - other)) > 0)
        other = (leaves * pieces.clean) @ pieces.vector
    return np.stack([members & ~leaves, leaves])


def _distinctness(around: Neighbourhood, members: Mask, totals: Totals, voices: Voices, coherence: float) -> Floats:
    """[groups, groups]: positive where two groups are more likely two people than one."""
    calibration, groups = voices.calibration, members.astype(np.float32)
    together, apart = (groups @ ties @ groups.T for ties in (around.allies, around.rivals))
    # The tracks tell people apart within one window, whatever the channel does to their voices.
    by_tracks = (apart - together) / (apart + together + 3)
    scarcity = 1 / np.maximum(totals.weight, 1e-3)
    doubt = calibration.doubt * np.sqrt(scarcity[:, None] + scarcity)
    distinctness: Floats = (
        calibration.same_voice - voices.likeness(totals, coherence) + calibration.track_trust * by_tracks - doubt
    )
    return distinctness
