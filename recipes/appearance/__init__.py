"""Training the appearance network."""
