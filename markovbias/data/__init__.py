"""Alphabets, and the one door through which Python input becomes sequences."""
