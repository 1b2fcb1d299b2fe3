"""Where the system service keeps things. The system unit says the same in systemd's terms."""

from pathlib import Path

UNIT = "livediar.service"
ACCOUNT = "livediar"

UNIT_FILE = Path("/etc/systemd/system") / UNIT
CONFIG_FILE = Path("/etc/livediar/config.toml")
TOKEN_FILE = Path("/etc/livediar/token")
DATA_DIR = Path("/var/lib/livediar")
CACHE_DIR = Path("/var/cache/livediar")
LINK_FILE = Path("/run/livediar/link")
