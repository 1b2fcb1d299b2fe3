"""The set of voices. A voice is no more than the pieces that are labelled with it."""

import numpy as np

from livediar.audio import Floats
from livediar.models.calibration import BUILT_IN_SPEECH
from livediar.models.interface import unit
from livediar.models.listener import SpeakerModel
from livediar.tracking.decisions import Named
from livediar.tracking.evidence import NOBODY, Indices, Pieces
from livediar.tracking.naming import Naming
from livediar.tracking.spans import Mask
from livediar.tracking.totals import EXTRA_COLUMNS, Totals
from livediar.tracking.tuning import Tuning


class Voices:
    def __init__(self, model: SpeakerModel, tuning: Tuning) -> None:
        self.calibration, self.tuning = model.calibration, tuning
        self.speech, self.thinness = BUILT_IN_SPEECH, 0.0
        """Those of the latest activity."""
        self.seconds = 0.0
        """Of all their speech, as last counted."""
        self.keys: Indices = np.zeros(0, np.intp)
        self.naming = Naming()
        self._next_key = 0
        self._named: set[int] = set()

    def __len__(self) -> int:
        return len(self.keys)

    def create(self) -> int:
        self.keys = np.append(self.keys, self._next_key)
        self._next_key += 1
        return self._next_key - 1

    def remove(self, key: int, pieces: Pieces, heir: int | None = None) -> None:
        """Drop a voice. Its heir takes its pieces; with no heir they teach nothing more."""
        if heir is None:
            pieces.alone[pieces.voice == key] = False
        pieces.relabel(key, NOBODY if heir is None else heir)
        self.naming.drop(key, heir)
        self._named.discard(key)
        self.keys = self.keys[self.keys != key]

    def members(self, pieces: Pieces) -> Mask:
        """[voices, pieces]."""
        members: Mask = self.keys[:, None] == pieces.voice
        return members

    def totals(self, pieces: Pieces) -> Totals:
        return pieces.totals(self.members(pieces))

    def glimpsed(self, pieces: Pieces, dimensions: int) -> tuple[Floats, Floats]:
        """Each voice's unit vector in the dimensions of `VoiceSource.glimpse`, and its seconds."""
        totals = pieces.totals(self.members(pieces), first_column=-dimensions - EXTRA_COLUMNS)
        return unit(totals.vector), totals.weight

    def rename(self, pieces: Pieces) -> list[Named]:
        changes = self.naming.update(self.keys, self.totals(pieces), pieces)
        self._named = self._named - {one.voice for one in changes} | {one.voice for one in changes if one.name}
        return changes

    def least_recent(self, pieces: Pieces) -> int:
        """Of those without a name, if there are any: a television's passing voices must not push a person out."""
        latest = (self.members(pieces) * pieces.end).max(1)
        return int(self.keys[np.lexsort((latest, np.isin(self.keys, list(self._named))))[0]])
