"""A private mosquitto on loopback."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Mosquitto:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.env = {"LIVEDIAR_MQTT_BROKER": f"127.0.0.1:{self.port}", "LIVEDIAR_MQTT_NODE": "pi"}
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, *lines: str, remember: bool = True) -> Self:
        """`lines` go into its configuration. `remember` keeps what an earlier run retained."""
        assert MOSQUITTO, "needs mosquitto"
        if not remember:
            (self.folder / "mosquitto.db").unlink(missing_ok=True)
        # Started by root, it would otherwise become an account that cannot write here.
        common = [f"listener {self.port} 127.0.0.1", "user root", "persistence true"]
        config = [*common, f"persistence_location {self.folder}/", *(lines or ["allow_anonymous true"])]
        (self.folder / "mosquitto.conf").write_text("\n".join(config) + "\n")
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.folder / "mosquitto.conf"], stderr=subprocess.DEVNULL)
        while True:
            assert self.process.poll() is None, "mosquitto did not start"
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.02)

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()
