"""Users' files, and other tools' formats."""
