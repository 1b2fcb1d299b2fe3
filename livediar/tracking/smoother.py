"""Viterbi decoding in which every state has a shortest stay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Path = NDArray[np.intp]


class Stay(NamedTuple):
    """Where a decided path stands: in `state`, for `frames` so far."""

    state: int
    frames: int

    def after(self, path: Path) -> "Stay":
        """Where it stands once `path` is decided too."""
        if not len(path):
            return self
        state = int(path[-1])
        others = np.flatnonzero(path != state)
        if len(others):
            return Stay(state, len(path) - 1 - int(others[-1]))
        return Stay(state, len(path) + (self.frames if state == self.state else 0))


@dataclass(frozen=True)
class DurationHmm:
    """State k lasts at least `shortest[k]` frames, then leaves with probability `leave` at each frame.

    This is the HMM in which state k is a chain of `shortest[k]` states with a loop on the last. A chain
    has one way through, so a running sum scores it and the cost does not grow with its length.

    For fixed-lag decoding, decode all undecided frames from the decided `Stay`, keep the frames older
    than the lag, and move on with `Stay.after`. Later evidence about undecided frames may differ.
    """

    shortest: Sequence[int]
    leave: float

    def decode(self, log_likelihoods: NDArray[np.floating[Any]], before: Stay | None = None) -> Path:
        """The best state for each of [frames, states]. The last stay may be cut short by the end."""
        count, states = len(log_likelihoods), range(len(self.shortest))
        loop, switch = math.log(1 - self.leave), math.log(self.leave / (len(states) - 1))
        sums = [list(accumulate(column, initial=0.0)) for column in log_likelihoods.T.tolist()]
        # Scores leave out their own state's running sum, so that staying costs only the loop.
        entries: list[list[float]] = [[] for _ in states]
        sources: list[list[int]] = [[] for _ in states]
        began: list[list[int]] = [[] for _ in states]
        free, since = [-math.inf for _ in states], [0 for _ in states]
        owed = max(0, self.shortest[before.state] - before.frames) if before else 0

        for frame in range(count + 1):
            best = second = -math.inf
            best_state = second_state = 0
            for state in states:
                free[state] += loop
                start = frame - self.shortest[state]
                if start >= 0 and entries[state][start] > free[state]:
                    free[state], since[state] = entries[state][start], start
                if before and frame == owed and state == before.state:
                    free[state] = 0.0
                began[state].append(since[state])
                score = free[state] + sums[state][frame]
                if score > best:
                    best, best_state, second, second_state = score, state, best, best_state
                elif score > second:
                    second, second_state = score, state
            for state in states:
                score, source = (second, second_state) if state == best_state else (best, best_state)
                entries[state].append(0.0 if frame == 0 and not before else score + switch - sums[state][frame])
                sources[state].append(source)

        if before and count <= owed:
            return np.full(count, before.state)
        endings = [(free[state] + sums[state][count], state, since[state]) for state in states] + [
            (entries[state][start] + sums[state][count], state, start)
            for state in states
            for start in range(max(0, count - self.shortest[state] + 1), count)
        ]
        _, state, start = max(endings)
        path, end = np.empty(count, np.intp), count
        while end > 0:
            path[start:end] = state
            end, state = start, sources[state][start]
            start = began[state][end]
        return path
