"""What each command does, as one library call: files in, files out."""
