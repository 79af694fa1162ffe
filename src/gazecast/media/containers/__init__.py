"""Opening containers, and the parts of them that FFmpeg does not report."""
