"""The classical models of both papers, each a function from a `FrameInput` to a map. See docs/models.md."""
