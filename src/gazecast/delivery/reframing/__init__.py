"""A virtual camera that follows the gaze."""
