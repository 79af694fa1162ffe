"""Media with real gaze, in our layout and in others'."""
