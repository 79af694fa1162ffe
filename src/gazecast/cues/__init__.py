"""One piece of evidence each: appearance, motion, sound direction, faces, speaker."""
