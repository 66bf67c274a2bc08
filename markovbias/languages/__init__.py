"""Models and lexicons of languages."""
