"""All that touches the network."""
