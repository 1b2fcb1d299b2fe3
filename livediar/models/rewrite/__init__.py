"""Faster graphs for the pretrained models, built from their weights on the user's machine."""
