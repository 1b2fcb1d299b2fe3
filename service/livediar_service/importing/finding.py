"""Which files an import takes."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from livediar.errors import InvalidValueError

ENDINGS = re.compile(
    r"\.(3gp|aac|aiff?|amr|avi|caf|flac|m4[abv]|mk[av]|mov|mp[234]|mpe?g|mts|og[agv]|opus|wav|webm|wm[av])",
    re.IGNORECASE,
)
"""Of the files that are taken from a folder. One that is named may have any."""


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
