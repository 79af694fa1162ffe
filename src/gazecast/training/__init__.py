"""Lightning data, losses, recipes and export. Needs the `train` extra."""
