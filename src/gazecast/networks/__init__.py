"""PyTorch modules, imported only when a checkpoint is trained or run."""
