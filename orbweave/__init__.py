"""The public Python names of Orbweave."""
