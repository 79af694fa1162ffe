"""Tiled streaming of 360 video."""
