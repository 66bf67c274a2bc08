"""Models of symbol sequences."""
