"""Fitting the default model's cues."""
