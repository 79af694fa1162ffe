"""Overlays, pictures and pages."""
