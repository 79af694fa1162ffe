"""Putting maps to work: encoding, reframing and tiles."""
