"""Lets threads that need one network at the same moment share a run of it."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Condition

from livediar.audio import Floats
from livediar.cores import CORES

LARGEST_BATCH = 4
"""A larger one saves no more."""
RUNS_AT_ONCE = max(1, CORES // 2)
"""The other cores are left to the rest of each stream's work."""


class Batcher:
    """It has no thread and never waits for company: a batch is what came in while the runs before it took place."""

    def __init__(self, run: Callable[[list[Floats]], Floats], runs_at_once: int = RUNS_AT_ONCE) -> None:
        """`run` takes inputs of one shape, and gives a row for each."""
        self._run, self._free = run, runs_at_once
        self._waiting: dict[Future[Floats], Floats] = {}
        self._changed = Condition()

    def __call__(self, x: Floats) -> Floats:
        result = Future[Floats]()
        if batch := self._take_turn(result, x):
            try:
                rows = self._run(list(batch.values()))
            except BaseException as error:
                for future in batch:
                    future.set_exception(error)
            else:
                for future, row in zip(batch, rows, strict=True):
                    future.set_result(row)
            finally:
                with self._changed:
                    self._free += 1
                    self._changed.notify_all()
        return result.result()

    def _take_turn(self, own: Future[Floats], x: Floats) -> dict[Future[Floats], Floats]:
        """What this thread has to run: nothing if another has taken its input along."""
        with self._changed:
            self._waiting[own] = x
            self._changed.wait_for(lambda: self._free or own not in self._waiting)
            if self._waiting.pop(own, None) is None:
                return {}
            self._free -= 1
            others = [future for future, other in self._waiting.items() if other.shape == x.shape]
            return {own: x} | {future: self._waiting.pop(future) for future in others[: LARGEST_BATCH - 1]}
