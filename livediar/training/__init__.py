"""Training of speaker models. Needs the `train` extra; the daemon never imports it."""
