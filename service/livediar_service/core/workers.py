"""Decides where a diariser's work runs: on the event loop, or on a thread."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from livediar.cores import CORES

T = TypeVar("T")

_CROWDED_SECONDS = 0.02
"""The loop needs help when one round of it takes this long."""
_THREADS_FOR_A_CORE = 3
"""Streams can share a run of the segmentation model only if they are under way at once."""


class Workers:
    """Light work is mostly Python, so on many threads it would only fight for the GIL. It stays on the loop.

    One thread does help a crowded loop, since the network itself runs without the GIL.
    """

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(_THREADS_FOR_A_CORE * CORES, "diarizer")
        self._help: Future[Any] | None = None

    async def run(self, function: Callable[[], T], is_light: bool) -> T:
        if is_light:
            queued = time.monotonic()
            await asyncio.sleep(0)
            if time.monotonic() - queued < _CROWDED_SECONDS or (self._help and not self._help.done()):
                return function()
        work = self.pool.submit(function)
        self._help = work
        return await asyncio.wrap_future(work)
