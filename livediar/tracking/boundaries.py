"""Moves a change of speaker that no track shows from where two pieces happened to be cut to where the voice changes."""

from itertools import pairwise

import numpy as np

from livediar.models.interface import VoiceSource
from livediar.tracking.evidence import Evidence
from livediar.tracking.voices import Voices

FREEDOM = 6
"""Frames either way."""
LEAST_FRAMES = 3
"""That a piece keeps."""


def sharpen(evidence: Evidence, voices: Voices, source: VoiceSource, frames: range) -> None:
    """Move the changes that lie within these frames."""
    first = evidence.first_piece_after(frames.start)
    pieces = evidence.pieces[first:]
    rows = sorted(np.flatnonzero(pieces.alone).tolist(), key=pieces.start.__getitem__)
    for left, right in pairwise(rows):
        cut, pair = int(pieces.end[left]), pieces.voice[[left, right]]
        if pair[0] == pair[1] or cut != pieces.start[right] or pieces.track[left] != pieces.track[right]:
            continue
        start = max(cut - FREEDOM, int(pieces.start[left]) + LEAST_FRAMES, frames.start)
        end = min(cut + FREEDOM, int(pieces.end[right]) - LEAST_FRAMES, frames.stop)
        if start <= cut <= end and len(sounds := source.glimpse(start, end)) == end - start:
            before, after = voices.glimpsed(evidence.pieces, sounds.shape[1])[0][np.searchsorted(voices.keys, pair)]
            cut = start + int(np.append(np.float32(0), sounds @ (before - after)).cumsum().argmax())
            pieces.end[left] = pieces.start[right] = cut
            evidence.piece_at[evidence.span(start, cut), 0] = first + left
            evidence.piece_at[evidence.span(cut, end), 0] = first + right
