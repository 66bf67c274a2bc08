"""Knowing a file by its content."""

from collections.abc import Iterable
from hashlib import blake2b


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def text_digest(pieces: Iterable[str]) -> str:
    """That of the text in UTF-8, however it was saved."""
    running = blake2b(digest_size=16)
    for piece in pieces:
        running.update(piece.encode("utf-8", "surrogatepass"))
    return running.hexdigest()
