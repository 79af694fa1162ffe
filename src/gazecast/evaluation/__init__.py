"""Metrics, benchmarks and the analysis of studies."""
