"""Checks each second of a named voice's turns against the person whose name it carries.

In overlaps, as beside a television, the tracker has few pieces to go by and guesses the rest from its tracks. That will
do for an unnamed speaker, but would put a member's name on a guest's turn.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np

from livediar.audio import Floats
from livediar.models.interface import FRAME_SECONDS, Activity, VoiceSource, unit, whole_reach
from livediar.roster import Person, Roster
from livediar.tracking.evidence import NOBODY, Indices, Pieces

WINDOW_FRAMES, HOP_FRAMES = 30, 12
"""Windows end at multiples of the hop, whatever the step is."""
MOST_WINDOWS = 240
"""They reach as far back as hindsight."""
SPOKEN = 0.25
"""A window with a smaller share of speech says nothing."""
OVERLAP = 0.3
"""One with a larger share of overlap is embedded. For the others, the tracker's pieces will do."""
RIVAL_SECONDS = 5.0
"""A smaller voice may be no more than a few of the member's own turns."""
STRANGER = 0.2
"""How much a window resembles a voice that is not its own."""
VOICEPRINT, LEAD, TRUST = 0.6, 15.0, 0.3
"""What counts for the name: the voiceprint's evidence, the voice's lead in cosine over all strangers, and having it."""
EXPECTED = 0.3
"""The share of the voice's usual evidence that is asked of a window: the better a person fits, the stricter."""
LEAST, MOST = -3.0, 4.0
TRACKER, IN_OVERLAP, ABSENT = 0.5, 0.3, -1.5
"""The tracker's say beside a check, and what is added where it has the voice in an overlap, or not at all."""

_TAPER = np.hanning(WINDOW_FRAMES + 2)[1:-1].astype(np.float32)
_SECONDS = np.array([WINDOW_FRAMES * FRAME_SECONDS], np.float32)


class Checks:
    def __init__(self) -> None:
        self._embedded: deque[tuple[int, Floats]] = deque(maxlen=MOST_WINDOWS)
        self._heard = 0

    def hear(self, activity: Activity, source: VoiceSource) -> None:
        """Embed the windows in doubt that have ended since the last call, whoever is in them."""
        earliest = max(activity.first, activity.end - whole_reach()) + WINDOW_FRAMES
        for end in _ends(max(earliest, self._heard + 1), activity.end + 1):
            if (activity.count[: end - activity.first, 1][-WINDOW_FRAMES:] > 0.5).mean() > OVERLAP:
                self._embedded.append((end, source.whole(end - WINDOW_FRAMES, end)))
        self._heard = activity.end

    def odds(
        self, start: int, end: int, roster: Roster, people: Mapping[int, Person], pieces: Pieces
    ) -> dict[int, Floats]:
        """For each of these voices and each frame: the log-odds that the sound is its person's, or NaN."""
        ends, vectors = self._windows(start, end, pieces)
        if not (people and len(ends)):
            return {}
        keys, calibration = np.unique(pieces.voice), roster.calibration
        totals, shares, odds = pieces.totals(keys[:, None] == pieces.voice), _shares(ends, start, end), {}
        seconds, is_member = np.maximum(totals.weight, 1), np.isin(keys, list(people))
        evidence = roster.evidence(vectors, _SECONDS, learnt=False)
        usual = roster.fit(totals.vector, seconds) * calibration.reach(_SECONDS) ** 2
        # The stream's own voices are better likenesses than a clip is, of a member and of their guest alike.
        likeness = vectors @ unit(totals.vector).T / calibration.reach(seconds)
        strangers = likeness[:, ~is_member & (seconds > RIVAL_SECONDS)].max(1, initial=STRANGER)
        for person in dict.fromkeys(people[key] for key in keys.tolist() if key in people):
            own, column = np.array([people.get(key) == person for key in keys.tolist()]), roster.people.index(person)
            largest_first = np.flatnonzero(own)[np.argsort(-seconds[own])]
            nearest, members = (likeness[:, some].max(1, initial=0) for some in (own, is_member & ~own))
            by_window = VOICEPRINT * (evidence[:, column] - EXPECTED * usual[largest_first[0], column])
            by_window += LEAD * (nearest - strangers) + TRUST
            # Another member's window may hold a short answer of this one's, which the tracker hears better.
            by_frame = _means(by_window.clip(LEAST, MOST), shares * (members < np.maximum(nearest, strangers)))
            # Of several voices with one name, only the largest gains frames.
            for rank, key in enumerate(keys[largest_first].tolist()):
                odds[key] = np.minimum(by_frame, 0) if rank else by_frame
        return odds

    def _windows(self, start: int, end: int, pieces: Pieces) -> tuple[Indices, Floats]:
        """The ends and unit vectors of the windows of speech that have ended and reach into these frames."""
        ends = np.array(_ends(start + 1, end + 1), np.intp)
        near = pieces[np.flatnonzero(pieces.end > start - WINDOW_FRAMES)]
        frames = (np.minimum(near.end, ends[:, None]) - np.maximum(near.start, ends[:, None] - WINDOW_FRAMES)).clip(0)
        vectors, spoken = unit(frames.astype(np.float32) @ near.vector), frames.sum(1) > SPOKEN * WINDOW_FRAMES
        embedded = dict(self._embedded)
        for row, last in enumerate(ends.tolist()):
            if last in embedded:
                vectors[row], spoken[row] = embedded[last], True
        return ends[spoken], vectors[spoken]


def after_check(odds: Floats, voice: int, checks: Mapping[int, Floats], main: Indices, second: Indices) -> Floats:
    """The tracker's odds for a voice's frames, mended. `main` and `second` are whom it hears in each, or NOBODY."""
    other, is_heard = np.where(main == voice, second, main), (main == voice) | (second == voice)
    check = checks[voice] + np.where(is_heard, IN_OVERLAP * (other != NOBODY), ABSENT)
    # Where another member speaks no guest is at stake, and the tracker knows better who overlaps and where turns end.
    is_checked = ~(np.isnan(check) | np.isin(other, list(checks)))
    mended: Floats = np.where(is_checked, TRACKER * odds + check, odds).astype(np.float32)
    return mended


def _ends(first: int, stop: int) -> range:
    return range(first + -first % HOP_FRAMES, stop, HOP_FRAMES)


def _shares(ends: Indices, start: int, end: int) -> Floats:
    """[frames, windows]: how much each window says of each frame."""
    shares = np.zeros((end - start + 2 * WINDOW_FRAMES, len(ends)), np.float32)
    for column, last in enumerate(ends.tolist()):
        shares[last - start :, column][:WINDOW_FRAMES] = _TAPER
    shares = shares[WINDOW_FRAMES:-WINDOW_FRAMES]
    normalised: Floats = shares / np.maximum(shares.sum(1, keepdims=True), 1e-6)
    return normalised


def _means(values: Floats, shares: Floats) -> Floats:
    """For each frame, of the windows' values. NaN where most of its windows are left out."""
    total = shares.sum(1)
    return np.where(total > 0.5, shares @ values / np.maximum(total, 0.5), np.float32(np.nan))
