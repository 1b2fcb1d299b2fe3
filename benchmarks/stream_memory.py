"""The daemon's memory after many one-second streams, one at a time, that end properly or are abandoned."""

import argparse
import time

from websockets.sync.client import connect

from live_daemon import live_daemon
from livediar.audio import RATE
from livediar.audio.decode import read_audio
from livediar.sample import CONVERSATION

ALLOWED_MIB = 40


def measure(models: str, counts: list[int], abandon: bool, record: bool) -> bool:
    talk = read_audio(CONVERSATION)
    with live_daemon("--source=none", f"--models={models}", *["--record"] * record) as daemon:
        start, growth = daemon.resident_mib(), 0.0
        print(f"{'abandoned' if abandon else 'ended'}: {start:.0f} MiB at the start", end="", flush=True)
        for number in range(1, max(counts) + 1):
            url = daemon.endpoint.websocket_url(
                "/v1/audio", stream=f"s{number}", rate=RATE, channels=1, encoding="f32le"
            )
            with connect(url, additional_headers=daemon.endpoint.headers, proxy=None, max_queue=None) as socket:
                socket.send(talk[number % 55 * RATE :][:RATE].tobytes())
                if not abandon:
                    socket.send('{"type": "end"}')
                    list(socket)
            if number in counts:
                time.sleep(2)
                growth = max(growth, now := daemon.resident_mib() - start)
                print(f", {now:+.0f} after {number}", end="", flush=True)
    print()
    return growth <= ALLOWED_MIB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="builtin", choices=["builtin", "pretrained"])
    parser.add_argument("--streams", type=int, nargs="+", default=[600, 2000])
    parser.add_argument("--record", action="store_true", help="with meetings.record")
    arguments = parser.parse_args()
    met = [measure(arguments.models, arguments.streams, abandon, arguments.record) for abandon in (False, True)]
    if not all(met):
        raise SystemExit(f"it grew by more than {ALLOWED_MIB} MiB")


if __name__ == "__main__":
    main()
