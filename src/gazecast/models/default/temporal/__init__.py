"""The temporal stage: what it measures over a shot, and the small mixture model that it learned from gaze on video."""
