"""Imports many files with no daemon, in a process for each core: much of the diariser is Python."""

import multiprocessing
import os
import re
import signal
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from livediar.errors import InvalidValueError
from livediar.schemas.meetings import Imported, ImportQuery
from livediar.schemas.recordings import Progress
from livediar_service.config.settings import Settings

if TYPE_CHECKING:
    from livediar.models.listener import Models
    from livediar.roster import Roster
    from livediar_service.importing.service import ImportService

ENDINGS = re.compile(
    r"\.(3gp|aac|aiff?|amr|avi|caf|flac|m4[abv]|mk[av]|mov|mp[234]|mpe?g|mts|og[agv]|opus|wav|webm|wm[av])",
    re.IGNORECASE,
)
"""Of the files that are taken from a folder. One that is named may have any."""

Shares = MutableSequence[float]
"""How much of each file is done, from 0 to 1."""

_settings: Settings
_shares: Shares


def recordings_in(paths: Iterable[Path], complain: Callable[[object], object]) -> list[Path]:
    """The files, and the audio and video in the folders at any depth, without what is hidden."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        shown = (one for one in path.rglob("*") if not any(part[0] == "." for part in one.relative_to(path).parts))
        if not (within := sorted(one for one in shown if ENDINGS.fullmatch(one.suffix) and one.is_file())):
            complain(f"{path}: it holds no audio or video files")
        found += within
    return list(dict.fromkeys(found))


def check_is_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InvalidValueError(f"{path}: an import reads a recording more than once, so it needs a file, not a pipe")


def share_of(progress: Progress) -> float:
    return min(progress.heard / progress.seconds, 1) if progress.seconds else 0


@contextmanager
def importing(
    settings: Settings, files: Sequence[tuple[Path, ImportQuery]]
) -> Iterator[tuple[list["Future[Imported]"], Shares]]:
    """Leaving it ends the work at once."""
    context, cores = multiprocessing.get_context("spawn"), os.cpu_count() or 1
    shares, workers = context.RawArray("d", len(files)), min(cores, len(files))
    pool = ProcessPoolExecutor(workers, context, _start_worker, (settings, shares))
    try:
        yield [pool.submit(_import, number, *file, cores // workers) for number, file in enumerate(files)], shares
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _start_worker(settings: Settings, shares: Shares) -> None:
    global _settings, _shares
    _settings, _shares = settings, shares
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _parts(whisper_threads: int) -> tuple["ImportService", "Models", "Roster"]:
    from livediar_service.config.loading import models_for, people_for
    from livediar_service.importing.service import ImportService
    from livediar_service.meetings.service import MeetingService
    from livediar_service.voices.service import VoiceService

    log, people, models = (
        MeetingService(_settings.data_dir, _settings.meetings),
        people_for(_settings),
        models_for(_settings),
    )
    voices = VoiceService(log, people, lambda: models)
    service = ImportService(_settings, log, voices, whisper_threads=whisper_threads, holds_samples=False)
    return service, models, people.roster(models)


def _import(number: int, path: Path, query: ImportQuery, whisper_threads: int) -> Imported:
    def tell(progress: Progress) -> None:
        _shares[number] = share_of(progress)

    service, models, roster = _parts(whisper_threads)
    with path.open("rb") as file:
        return service.import_file(file, query, models, roster, tell)
