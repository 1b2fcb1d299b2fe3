"""From model outputs to speakers and turns."""
