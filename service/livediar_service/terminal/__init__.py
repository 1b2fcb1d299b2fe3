"""Events on the terminal."""
