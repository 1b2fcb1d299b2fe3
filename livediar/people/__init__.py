"""Enrolled people and their voices."""
