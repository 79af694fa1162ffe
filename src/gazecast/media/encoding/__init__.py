"""Writing video and sound."""
