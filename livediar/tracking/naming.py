"""Matches the stream's voices with enrolled people."""

import numpy as np

from livediar.audio import Floats
from livediar.models.interface import unit
from livediar.people.roster import Person, Roster
from livediar.tracking.calibration import Calibration
from livediar.tracking.decisions import Named
from livediar.tracking.evidence import Indices, Pieces
from livediar.tracking.totals import Totals, voice_share

LEAD = 0.08
"""A voice is not named while another person fits it nearly as well."""
BEHIND = 0.2
"""Nor while another voice fits that person so much better."""
HOLD = 0.08
"""A name stays until the fit is this far below what it took to earn it."""


class Naming:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self.roster = Roster()
        self._people: dict[int, Person] = {}
        self._labels: dict[int, str] = {}
        self._told: dict[int, Named] = {}

    @property
    def muted(self) -> set[int]:
        return {voice for voice, person in self._people.items() if person.ignored}

    @property
    def in_use(self) -> bool:
        return bool(self.roster.people or self._people or self._labels or self._told)

    def label(self, voice: int, name: str) -> None:
        self._labels[voice] = name

    def drop(self, voice: int, heir: int | None = None) -> None:
        self._people.pop(voice, None)
        self._told.pop(voice, None)
        if (name := self._labels.pop(voice, None)) and heir is not None:
            self._labels.setdefault(heir, name)

    def fit(self, totals: Totals, coherence: float) -> Floats:
        """[groups, people]: positive where a group sounds like a person beyond reasonable doubt."""
        weights = np.maximum(totals.weight, 1e-3)[:, None]
        likeness = unit(totals.vector) @ self.roster.rows.T / np.sqrt(voice_share(weights, coherence))
        fit: Floats = likeness - self._calibration.named - self._calibration.name_doubt / np.sqrt(weights)
        return fit

    def scores(self, pieces: Pieces, keys: Indices, coherence: float) -> Floats:
        """[pieces, voices + 1]: the score of the person that each voice is, and of the best who is yet to speak."""
        calibration, weights = self._calibration, pieces.weight[:, None]
        likeness = pieces.vector @ self.roster.rows.T / np.sqrt(voice_share(weights.clip(0.3, 1.5), coherence))
        by_person = calibration.enrolled_sharpness * weights * (likeness - calibration.named)
        # [voices + 1, people]
        are = np.array(
            [[self._people.get(key) == person for person in self.roster.people] for key in [*keys.tolist(), None]]
        )
        are[-1] = ~are.any(0)
        return np.where(are, by_person[:, None], -np.inf).max(2).astype(np.float32)

    def update(self, keys: Indices, totals: Totals, coherence: float) -> list[Named]:
        """Recognise the voices anew, and return the names that have changed."""
        self._people = (
            self._recognised(keys.tolist(), self.fit(totals, coherence)) if self.roster.people and len(keys) else {}
        )
        changes = []
        for voice in keys.tolist():
            named = self._name_of(voice)
            if named != self._told.get(voice, Named(voice, None, None)):
                self._told[voice] = named
                changes.append(named)
        return changes

    def _recognised(self, voices: list[int], fit: Floats) -> dict[int, Person]:
        recognised, best_fits = {}, fit.max(0)
        for voice, row in zip(voices, fit, strict=True):
            first, *others = np.argsort(-row)[:2]
            person, held = self.roster.people[first], self._people.get(voice)
            lead = row[first] - row[others[0]] if others else np.inf
            slack = HOLD if held and held.id == person.id else 0.0
            if min(row[first], lead - LEAD, row[first] - best_fits[first] + BEHIND) + slack > 0:
                recognised[voice] = person
        return recognised

    def _name_of(self, voice: int) -> Named:
        """What the user has called a voice beats what it sounds like."""
        person, label = self._people.get(voice), self._labels.get(voice)
        if person and label in (None, person.name):
            self._labels.pop(voice, None)
            return Named(voice, None, None) if person.ignored else Named(voice, person.name, person.id)
        return Named(voice, label, None)
