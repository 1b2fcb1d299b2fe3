"""A synthetic conversation, and playing it through the daemon."""
