"""Staged scenes and sounds, for the demo and for training."""
