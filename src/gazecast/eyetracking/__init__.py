"""From an eye tracker's log to gaze samples and events."""
