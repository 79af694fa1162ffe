"""Real gaze: fixations and the data sets that hold them."""
