"""Puts the tracking stages together: one call for each step of audio."""

from collections.abc import Callable

import numpy as np

from livediar.models.interface import PIECE_FRAMES, WINDOW_FRAMES, Activity, VoiceSource
from livediar.tracking import regrouping
from livediar.tracking.boundaries import sharpen
from livediar.tracking.cutter import Cutter
from livediar.tracking.decisions import Decision, Merged, Reassigned, Retired, Revised
from livediar.tracking.evidence import NOBODY, Evidence, Neighbourhood
from livediar.tracking.hindsight import Hindsight
from livediar.tracking.history import MOST_SOUNDS, History
from livediar.tracking.labelling import label
from livediar.tracking.live import LiveTurns
from livediar.tracking.pace import Pace
from livediar.tracking.passages import Passages
from livediar.tracking.presence import Presence
from livediar.tracking.resting import is_plain
from livediar.tracking.spans import Mask
from livediar.tracking.voices import Voices

REVISABLE_FRAMES = 2250
"""Hindsight reaches back 90 s, or over REVISABLE_PIECES if those are fewer."""
REVISABLE_PIECES = 128
REVIEW_FRAMES = 96
LULL_FRAMES = 500
"""After 20 s without speech the talk may be over, so the last pass runs."""
LIVE_PIECES, CONTEXT_PIECES = 14, 4
"""Each step looks at the latest pieces. The earliest of them lack their past, and keep their labels."""
LONG_TALK = 200.0
"""Seconds after which newcomers become no rarer."""
MOST_VOICES = 48
LAST_ROUNDS = 6


class Tracker:
    def __init__(
        self,
        voices: Voices,
        pace: Pace,
        dimensions: int,
        speakers: tuple[int, int | None],
        seconds_at: Callable[[int], float],
    ) -> None:
        self.voices, self._tuning, (self._least, self._most) = voices, voices.tuning, speakers
        self._pace = pace
        frames = REVISABLE_FRAMES + 4 * REVIEW_FRAMES
        self.evidence = Evidence(frames, MOST_SOUNDS + REVISABLE_PIECES + 4 * self._pace.most_pieces, dimensions)
        self._cutter = Cutter(self.evidence, voices.calibration, self._tuning, pace)
        self._passages = Passages(self.evidence, voices.calibration, self._tuning, pace.step)
        self._live = LiveTurns(self._tuning.floor_frames)
        self._hindsight = Hindsight(frames)
        self._history = History(self.evidence, seconds_at)
        self._last_activity = -WINDOW_FRAMES
        self._reviewed = 0
        self._is_concluded = True
        self._rested = 0
        """Frames since the last look."""

    @property
    def is_resting(self) -> bool:
        """Then the next step has to come, even if it is silent: frames that were only glanced at fall due in it."""
        return self._rested > 0

    def rests(self, glance: Activity, source: VoiceSource, due: int) -> bool:
        """Take a glance in place of a look, if nothing that is due is in doubt."""
        evidence, step = self.evidence, self._pace.step
        start = glance.end - step
        if step > PIECE_FRAMES or self._rested + step > self._tuning.longest_rest or start <= evidence.first:
            return False
        if not is_plain(evidence, self.voices, glance, source, range(self._live.decided, min(due, start))):
            return False
        self._rested += step
        evidence.guess(start, glance.count[start - glance.first :])
        self._last_activity = glance.end
        if not glance.count[-2 * step :].any():
            self._rested = 0
        return True

    def hear(self, activity: Activity, source: VoiceSource, due: int) -> None:
        """Take a window of activity, and label the latest pieces."""
        evidence, voices = self.evidence, self.voices
        self._last_activity, self._rested, self._is_concluded = activity.end, 0, False
        voices.naming.hear(activity, source)
        self._cutter.take(activity, source, due)
        voices.speech, voices.thinness = activity.calibration, activity.thinness
        if len(evidence.pieces) > evidence.settled:
            strays, renewed = self._join_passages(self._label_latest(), source)
            if self._admit(strays) or self._split_among(renewed):
                self._label_latest()
            opened = max(evidence.first, activity.end - self._pace.open_frames)
            sharpen(evidence, voices, source, range(opened, activity.end))
            recent = evidence.recent
            recent.told[:] = np.where((recent.told == NOBODY) & (recent.start < due), recent.voice, recent.told)

    def decide(self, due: int, known: int) -> list[Decision]:
        """Announce the frames before `due`. The evidence reaches to `known`."""
        decisions = self._announce(due, known)
        if not self._is_concluded and self._live.decided > self._last_activity + LULL_FRAMES:
            decisions += self._conclude(self._live.decided, known)
        elif known >= self._reviewed + REVIEW_FRAMES or self.evidence.room < 2 * self._pace.most_pieces:
            decisions += self._review(min(self._live.decided, known - self._pace.open_frames), known)
        return decisions

    def rename(self) -> list[Decision]:
        """Match voices with people again. A voice that turns out to be ignored falls silent."""
        voices = self.voices
        if not voices.naming.in_use:
            return []
        names = voices.rename(self.evidence.pieces)
        return [*(edge for voice in sorted(voices.naming.muted) for edge in self._live.end_turn(voice)), *names]

    def finish(self, end: int, resume: int) -> list[Decision]:
        """End every turn at `end` and make all that came before final. Any further frames count from `resume`."""
        decisions = self._announce(end, end) + self._live.end_all() + self._conclude(end, end)
        self._settle(resume)
        self._live.decided, self._rested = resume, 0
        return decisions

    def _label_latest(self) -> Mask:
        evidence = self.evidence
        first = max(evidence.settled, len(evidence.pieces) - LIVE_PIECES)
        around, totals = evidence.neighbourhood(first), self.voices.totals(evidence.pieces)
        self.voices.seconds = min(float(totals.weight.sum()), LONG_TALK)
        return label(around, self.voices, totals, min(CONTEXT_PIECES, first - evidence.settled))

    def _join_passages(self, strays: Mask, source: VoiceSource) -> tuple[Mask, list[int]]:
        """Returns the strays among the latest pieces, and the voices of the passages that were embedded again."""
        renewed = []
        while passage := self._passages.join_one(strays, source, self._last_activity):
            strays = self._label_latest() if passage.is_new or strays.any() else strays[passage.saved :]
            if passage.is_new:
                renewed.append(int(self.evidence.pieces.voice[passage.row]))
        return strays, renewed

    def _label_all(self, around: Neighbourhood) -> Mask:
        return label(around, self.voices, self.voices.totals(around.pieces))

    def _admit(self, strays: Mask) -> bool:
        """`strays` is for the latest of the pieces, or for all."""
        voices = self.voices
        if not strays.any() or len(voices) == self._most:
            return False
        around = self.evidence.neighbourhood(len(self.evidence.pieces) - len(strays))
        groups = regrouping.stray_groups(around, strays)
        if len(voices) and not len(groups := groups[groups @ around.pieces.clean >= self._tuning.smallest_newcomer]):
            return False
        groups = np.hstack([np.zeros((len(groups), len(self.evidence.pieces) - len(strays)), bool), groups])
        return regrouping.admit(self.evidence.neighbourhood(), groups, voices, self._tuning.admit_odds)

    def _split_among(self, suspects: list[int]) -> bool:
        if not suspects or len(self.voices) == self._most:
            return False
        changed = (self.voices.keys[:, None] == suspects).any(1)
        return self._split(self.evidence.neighbourhood(), self._tuning.split_odds, changed)

    def _announce(self, due: int, known: int) -> list[Decision]:
        decisions = self.rename() if self._last_activity >= known else []
        live, start = self._live, self._live.decided
        if live.idle and start >= self._last_activity:
            live.decided = max(start, due)
        elif due > start:
            presence = Presence(self.evidence, self.voices, start, known, live=True)
            edges, told = live.decide(presence, due, self.voices.naming.muted)
            decisions += edges
            withheld = self.voices.naming.withheld
            self._hindsight.note(start, {voice: on for voice, on in told.items() if voice not in withheld})
        return decisions

    def _review(self, until: int, known: int) -> list[Decision]:
        decisions: list[Decision] = []
        evidence, tuning = self.evidence, self._tuning
        if len(self.voices) and self._last_activity > self._reviewed - 2 * REVIEW_FRAMES and until > evidence.first:
            around = evidence.neighbourhood()
            strays = self._label_all(around)
            strays[: evidence.settled] = False
            if self._admit(strays) or self._split_among(evidence.pieces.voice[-1:].tolist()):
                self._label_all(around)
            decisions += (
                self._merge(around, tuning.merge_odds, self.voices.calibration.live_scrap)
                + self._retire()
                + self._revise(until, known)
            )
        self._reviewed = known
        crowded = int(evidence.pieces.end[-REVISABLE_PIECES]) if len(evidence.recent) > REVISABLE_PIECES else 0
        self._settle(min(until, max(known - REVISABLE_FRAMES, crowded)))
        return decisions

    def _conclude(self, until: int, known: int) -> list[Decision]:
        """The last pass: settle the set of voices over all that was heard, and make the frames before `until` final."""
        decisions: list[Decision] = []
        if len(self.voices) and not self._is_concluded:
            around, tuning = self.evidence.neighbourhood(), self._tuning
            self._label_all(around)
            for _ in range(LAST_ROUNDS):
                if not self._split(around, tuning.split_odds, np.ones(len(self.voices), bool)):
                    break
                self._label_all(around)
            decisions += self._merge(around, tuning.merge_odds, tuning.scrap) + self._retire()
            self._label_all(around)
            decisions += self._revise(until, known)
        last = decisions.pop() if decisions and isinstance(decisions[-1], Revised) else Revised(until, until, [], until)
        assert isinstance(last, Revised)
        decisions.append(last._replace(final_until=until))
        self._settle(until)
        self._reviewed, self._is_concluded = known, True
        moves = self._history.moves(self.voices.naming.withheld)
        return [*decisions, Reassigned(moves)] if moves else decisions

    def _split(self, around: Neighbourhood, above: float, changed: Mask) -> bool:
        wanted = self._tuning.count_odds if len(self.voices) < self._least else 0
        return regrouping.split_one(around, self.voices, above - wanted, changed)

    def _merge(self, around: Neighbourhood, below: float, scrap: float) -> list[Decision]:
        decisions: list[Decision] = []
        while True:
            if self._most and len(self.voices) > self._most:
                merge = regrouping.merge_one(around, self.voices, np.inf)
            elif len(self.voices) <= self._least:
                merge = regrouping.merge_one(around, self.voices, below - self._tuning.count_odds)
            else:
                merge = regrouping.merge_one(around, self.voices, below, scrap)
            if merge is None:
                return decisions
            decisions += [*self._live.merge(*merge), Merged(self._live.decided, *merge)]
            self._hindsight.merge(*merge)
            self._history.merge(*merge)

    def _retire(self) -> list[Decision]:
        decisions: list[Decision] = []
        while len(self.voices) > MOST_VOICES:
            voice = self.voices.least_recent(self.evidence.pieces)
            self.voices.remove(voice, self.evidence.pieces)
            self._history.merge(voice, NOBODY)
            decisions += [*self._live.end_turn(voice), Retired(voice)]
        return decisions

    def _revise(self, until: int, known: int) -> list[Decision]:
        names = self.rename()
        presence = Presence(self.evidence, self.voices, self.evidence.first, known, live=False)
        revised = self._hindsight.revise(presence, until, self.voices.naming.withheld)
        return [*names, revised] if revised else names

    def _settle(self, until: int) -> None:
        if until > self.evidence.first:
            self._history.settle(until)
            self._hindsight.forget(until)
