"""Orbweave's engine: everything but the network."""

__version__ = "0.1.0"
