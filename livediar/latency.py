"""How many seconds a decision may wait."""

SHORTEST_LATENCY, LONGEST_LATENCY = 0.5, 5.0
FILE_LATENCY = LONGEST_LATENCY
"""Nobody waits for a file's events one by one, and a long wait takes the least work."""
