"""How an engine in a process of its own reports to `accuracy.py`. It needs only the standard library."""

import argparse
import json
import re
import time
from collections.abc import Callable
from pathlib import Path


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--models", required=True)
    parser.add_argument("--model-dir", type=Path, required=True)
    parser.add_argument("--latency", type=float, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("audio", type=Path, nargs="*")
    return parser.parse_args()


def compete(files: list[Path], diarise: Callable[[Path], None]) -> None:
    """Call this once the models are loaded."""
    print("ready", flush=True)
    cpu = {"start": time.process_time()}
    for path in files:
        started = time.process_time()
        diarise(path)
        cpu[str(path)] = time.process_time() - started
    # The peak in `getrusage` would include that of the process that started this one.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps({"cpu": cpu, "peak_mib": int(peak_kib) / 1024}))
