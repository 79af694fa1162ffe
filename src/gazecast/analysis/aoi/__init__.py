"""Areas of interest: drawn in a file or found in the media, and the gaze within them."""
