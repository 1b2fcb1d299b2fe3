"""Meetings in the running daemon: when they open and close, what is kept of them, and their routes."""
