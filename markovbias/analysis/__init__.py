"""Questions about sequences and models. The answers are data, never figures."""
