"""Training the networks that find the speaker."""
