"""Fetches a pretrained model from the Hugging Face hub, and checks it."""

import hashlib
import os
import tempfile
from pathlib import Path

from livediar.errors import LivediarError
from livediar.models.catalogue import Entry

TIMEOUT_SECONDS = 5.0
"""For connecting, and for each read: an unreachable hub must not hold a start up for long."""


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(entry: Entry, folder: Path, show_progress: bool = False) -> Path:
    """Put the entry's file into the folder, whole and with the right hash, or not at all."""
    target = folder / entry.filename
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            partial = Path(scratch) / entry.filename
            _download(entry, partial, show_progress)
            if digest(partial) != entry.sha256:
                raise LivediarError(f"the download of {entry.name} does not have the expected SHA-256")
            partial.replace(target)
    except OSError as error:
        raise LivediarError(f"cannot store {entry.name} in {folder}: {error.strerror}") from error
    return target


def _download(entry: Entry, target: Path, show_progress: bool) -> None:
    # Imported here, since they take time and memory that a start with its models in place never needs.
    from huggingface_hub import constants, get_session, hf_hub_url
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    if constants.HF_HUB_OFFLINE:
        raise LivediarError(f"cannot download {entry.name}: HF_HUB_OFFLINE is set")
    url = hf_hub_url(
        entry.repository, entry.path_in_repository, revision=entry.revision, endpoint=os.getenv("HF_ENDPOINT")
    )
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with (
        target.open("wb") as file,
        Progress(*columns, console=Console(stderr=True), transient=True, disable=not show_progress) as progress,
    ):
        # `hf_hub_download` would retry for minutes and send the user's hub token along.
        try:
            with get_session().stream("GET", url, timeout=TIMEOUT_SECONDS, follow_redirects=True) as response:
                if not response.is_success:
                    raise LivediarError(f"the hub answered {response.status_code}")
                task = progress.add_task(entry.name, total=int(response.headers.get("content-length", 0)) or None)
                for chunk in response.iter_bytes():
                    progress.advance(task, file.write(chunk))
        except Exception as error:  # The hub's HTTP library differs between its releases.
            raise LivediarError(f"cannot download {entry.name}: {error}") from error
