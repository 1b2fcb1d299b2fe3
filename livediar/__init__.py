"""Tells who is speaking, as they speak."""
