"""Spending an encoder's bits where people look."""
