"""Turns: reading, scoring and exporting them."""
