"""The statistics of a gaze study."""
