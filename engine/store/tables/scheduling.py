"""What the scheduler has started, and what it has been asked to start."""
