"""Puts the tracking stages together: one call for each step of audio."""

import numpy as np

from livediar.models.interface import WINDOW_FRAMES, Activity, VoiceSource
from livediar.tracking import regrouping
from livediar.tracking.calibration import Calibration
from livediar.tracking.cutter import MOST_PER_STEP, OPEN_FRAMES, Cutter
from livediar.tracking.decisions import Decision, Merged, Retired, Revised
from livediar.tracking.evidence import NOBODY, Evidence
from livediar.tracking.hindsight import Hindsight
from livediar.tracking.labelling import Neighbourhood, label
from livediar.tracking.live import LiveTurns
from livediar.tracking.presence import Presence
from livediar.tracking.smoother import DurationHmm
from livediar.tracking.voices import Voices

REVISABLE_FRAMES = 2250
"""Hindsight reaches back 90 s, or over REVISABLE_PIECES if those are fewer."""
REVISABLE_PIECES = 200
REVIEW_FRAMES = 96
LIVE_PIECES, CONTEXT_PIECES = 20, 8
MOST_VOICES = 48
SPLIT_EAGERNESS_WHEN_SHORT = 0.15


class Tracker:
    def __init__(self, dimensions: int, calibration: Calibration, speakers: int | None) -> None:
        c = self._calibration = calibration
        frames = REVISABLE_FRAMES + 4 * REVIEW_FRAMES
        self._speakers = speakers
        self.evidence = Evidence(frames, REVISABLE_PIECES + 4 * MOST_PER_STEP, dimensions)
        self.voices = Voices(dimensions, calibration)
        self._cutter = Cutter(self.evidence, c)
        self._live = LiveTurns(DurationHmm((c.live_pause, c.live_turn), c.leave), self._confidence, c.floor)
        self._hindsight = Hindsight(DurationHmm((c.final_pause, c.final_turn), c.leave), frames)
        self._last_activity = -WINDOW_FRAMES
        self._reviewed = 0

    def hear(self, activity: Activity, source: VoiceSource, due: int) -> None:
        """Take a window of activity, and label the latest pieces."""
        self._cutter.take(activity, source, due)
        self._last_activity = activity.end
        if len(self.evidence.pieces):
            around = Neighbourhood.of(self.evidence, LIVE_PIECES, self._calibration)
            context = min(CONTEXT_PIECES, len(self.evidence.pieces) - len(around.pieces))
            strays = label(around, self.voices, self.voices.totals(self.evidence.pieces), context)
            if strays.any() and len(self.voices) < (self._speakers or 2 * MOST_VOICES):
                regrouping.admit_newcomer(around, self.voices, self.voices.totals(self.evidence.pieces), strays)

    def decide(self, due: int, known: int) -> list[Decision]:
        """Announce the frames before `due`. The evidence reaches to `known`."""
        decisions: list[Decision] = []
        live = self._live
        if self._last_activity >= known:
            decisions += self.rename()
        if live.idle and live.decided >= self._last_activity:
            live.decided = max(live.decided, due)
        elif due > live.decided:
            start = live.decided
            edges, told = live.decide(
                Presence(self.evidence, start, known, self._calibration, self._calibration.caution),
                due,
                self.voices.naming.muted,
            )
            decisions += edges
            self._hindsight.note(start, told)
        if known >= self._reviewed + self._calibration.review or self.evidence.room < MOST_PER_STEP:
            decisions += self._review(min(live.decided, known - OPEN_FRAMES), known)
        return decisions

    def rename(self) -> list[Decision]:
        """Match voices with people again. A voice that turns out to be ignored falls silent."""
        voices = self.voices
        if not voices.naming.in_use:
            return []
        totals = voices.totals(self.evidence.pieces)
        names = voices.naming.update(voices.keys, totals, voices.stream_coherence(totals))
        return [*(edge for voice in sorted(voices.naming.muted) for edge in self._live.end_turn(voice)), *names]

    def finish(self, end: int, resume: int) -> list[Decision]:
        """End every turn at `end` and make all that came before final. Any further frames count from `resume`."""
        decisions = self.decide(end, end) + self._live.end_all() + self._review(end, end)
        self._settle(resume)
        self._live.decided = resume
        last = decisions.pop() if decisions and isinstance(decisions[-1], Revised) else None
        return [*decisions, last._replace(final_until=end) if isinstance(last, Revised) else Revised(end, end, [], end)]

    def _review(self, until: int, known: int) -> list[Decision]:
        decisions: list[Decision] = []
        pieces = self.evidence.pieces
        if len(pieces) and self._last_activity > self._reviewed - 2 * REVIEW_FRAMES and until > self.evidence.first:
            decisions += self._regroup() + self.rename()
            presence = Presence(
                self.evidence, self.evidence.first, known, self._calibration, self._calibration.caution_final
            )
            decisions += filter(None, [self._hindsight.revise(presence, until, self.voices.naming.muted)])
        self._reviewed = known
        crowded = int(pieces.end[-REVISABLE_PIECES]) if len(pieces) > REVISABLE_PIECES else 0
        self._settle(min(until, max(known - REVISABLE_FRAMES, crowded)))
        return decisions

    def _regroup(self) -> list[Decision]:
        voices, pieces, wanted = self.voices, self.evidence.pieces, self._speakers
        around = Neighbourhood.of(self.evidence, len(pieces), self._calibration)
        strays = label(around, voices, voices.totals(pieces))
        eagerness = SPLIT_EAGERNESS_WHEN_SHORT if wanted and len(voices) < wanted else 0.0
        if regrouping.split_one(around, voices, eagerness) or regrouping.admit_newcomer(
            around, voices, voices.totals(pieces), strays
        ):
            label(around, voices, voices.totals(pieces))
        decisions: list[Decision] = []
        while merge := regrouping.merge_one(around, voices, self._merge_eagerness()):
            decisions += [*self._live.merge(*merge), Merged(self._live.decided, *merge)]
            self._hindsight.merge(*merge)
        while len(voices) > MOST_VOICES:
            retired = voices.least_recent(pieces)
            voices.remove(retired)
            for labels in (pieces.voice, pieces.runner_up):
                labels[labels == retired] = NOBODY
            decisions += [*self._live.end_turn(retired), Retired(retired)]
        return decisions

    def _merge_eagerness(self) -> float:
        if self._speakers is None:
            return 0.0
        return np.inf if len(self.voices) > self._speakers else -SPLIT_EAGERNESS_WHEN_SHORT

    def _settle(self, until: int) -> None:
        if until > self.evidence.first:
            self.voices.settle(self.evidence.pieces[: self.evidence.settled_pieces(until)])
            self.evidence.forget(until)
            self._hindsight.forget(until)

    def _confidence(self, voice: int, frame: int) -> float:
        pieces = self.evidence.pieces
        own = np.flatnonzero(pieces.voice == voice)
        return float(pieces.confidence[own[np.abs(pieces.start[own] - frame).argmin()]]) if len(own) else 0.0
