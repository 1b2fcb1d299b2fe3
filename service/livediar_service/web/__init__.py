"""The page at `/`, and what only it needs from the daemon."""
