"""Video streams, stills and folders of frames as timed pictures."""
