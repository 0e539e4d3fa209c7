"""Measurements of speed and quality, run on demand."""
