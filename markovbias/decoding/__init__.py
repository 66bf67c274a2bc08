"""Searching a model and a set of rules together, for any kind of symbol."""
