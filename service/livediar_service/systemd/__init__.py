"""Running under systemd, and installing its units."""
