"""The one pass over a clip that every model and command shares: shots, the network's outputs, motion and sound."""
