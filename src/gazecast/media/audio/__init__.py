"""Sound tracks as timed blocks of mono or AmbiX samples."""
