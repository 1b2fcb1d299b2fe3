"""Enrolment as users meet it: over HTTP, from a microphone, and with or without the daemon."""
