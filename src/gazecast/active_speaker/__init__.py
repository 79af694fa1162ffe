"""Face tracks, speech, lip sync and turns: who is talking when."""
