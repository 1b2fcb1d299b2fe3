"""A daemon in a process of its own for a benchmark to measure, on loopback, with a data folder that is thrown away."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from livediar.client import NoDaemonError, request
from livediar.endpoint import Endpoint, find_endpoint
from livediar_service.config.settings import Settings


def cpu_seconds_of(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # How Linux numbers a process's CPU clock.


@dataclass(frozen=True)
class LiveDaemon:
    endpoint: Endpoint
    seconds_to_ready: float
    pid: int
    data_dir: Path

    def cpu_seconds(self) -> float:
        return cpu_seconds_of(self.pid)

    def resident_mib(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def metric(self, name: str) -> float:
        """Summed over the streams."""
        lines = request(self.endpoint, "GET", "/metrics", timeout=60).decode().splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))


@contextmanager
def live_daemon(*flags: str, env: Mapping[str, str] | None = None) -> Iterator[LiveDaemon]:
    with TemporaryDirectory() as folder, (Path(folder) / "log").open("w+") as log:
        settings = Settings(data_dir=Path(folder) / "data", token="benchmark")
        own = {
            "LIVEDIAR_DATA_DIR": str(settings.data_dir),
            "LIVEDIAR_TOKEN": "benchmark",
            "LIVEDIAR_CONFIG": os.devnull,
        }
        started = time.monotonic()
        command = [sys.executable, "-m", "livediar_service", "run", "--host=127.0.0.1", "--port=0", *flags]
        with subprocess.Popen(command, env={**os.environ, **own, **(env or {})}, stderr=log) as process:
            try:
                while process.poll() is None:
                    with suppress(NoDaemonError):
                        endpoint = find_endpoint(settings=settings)
                        break
                    time.sleep(0.01)
                else:
                    sys.exit(Path(log.name).read_text())
                request(endpoint, "GET", "/v1/streams")
                yield LiveDaemon(endpoint, time.monotonic() - started, process.pid, settings.data_dir)
            finally:
                process.terminate()


def spread(delays: Sequence[float]) -> str:
    median, p95, worst = 1000 * np.percentile(delays, [50, 95, 100])
    return f"median {median:.0f} ms, p95 {p95:.0f} ms, worst {worst:.0f} ms, over {len(delays)} events"
