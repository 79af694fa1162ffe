"""Reproducing the shipped weights from the public data sets."""
