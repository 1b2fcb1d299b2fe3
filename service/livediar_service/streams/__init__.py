"""Streams: audio in, stamped events out, each stream apart from the others."""
