"""Separating speakers with ergodic HMMs that are trained on the recording itself. Needs the `ergodic` extra."""
