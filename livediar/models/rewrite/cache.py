"""Keeps the rewritten graphs, and has them built when they are missing."""

import logging
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import onnxruntime
from platformdirs import user_cache_path

from livediar.errors import ModelError
from livediar.models.network import Network

VERSION = 5
"""Raised whenever a rewrite changes."""
PARTS = {"speaker": ("campplus.onnx",), "speech": ("filters.onnx", "features.onnx", "classifier.onnx")}
REFUSAL = "refused.txt"
BUILD_SECONDS = 60
"""Some thirty times what a build takes on a laptop."""

logger = logging.getLogger(__name__)


def rewritten(role: str, original: Path, sha256: str) -> list[Network] | None:
    """The faster graphs for this file, or None if the original has to serve."""
    folder = user_cache_path("livediar") / "rewritten" / f"{role}-{sha256[:16]}-{VERSION}-{onnxruntime.__version__}"
    if not folder.exists():
        # A process of its own, so that the daemon never holds the memory that this takes.
        command = [sys.executable, "-P", "-m", "livediar.models.rewrite.build", role, str(original), str(folder)]
        with suppress(subprocess.TimeoutExpired):  # The next start tries again.
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False, timeout=BUILD_SECONDS)
    try:
        return [Network(folder / part) for part in PARTS[role]]
    except ModelError:
        logger.info("Running %s as it is, which is slower; see %s", original.name, folder)
        return None
