"""Repairing corrupted sequences with a model and a channel."""
