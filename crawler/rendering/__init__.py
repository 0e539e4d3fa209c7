"""Pages that scripts write, rendered in a Chromium that has no network of its own."""
