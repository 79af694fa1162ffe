"""A virtual camera that follows the speaker and the gaze, and keeps faces and text whole."""
