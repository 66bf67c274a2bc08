"""The command line: it parses arguments and prints, and has no logic of its own."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from .options import Parser, refuse_overwriting, say

_MODULES = {
    "correction": ["correct"],
    "review": ["review", "apply"],
    "pairs": ["learn-errors", "evaluate"],
    "languages": ["languages"],
    "fitting": ["fit"],
    "models": ["score", "classify", "sample", "inspect", "export"],
    "plots": ["plot"],
    "reproduce": ["reproduce"],
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="markovbias", description="Model symbol sequences, and repair corrupted text.")
    parser.add_argument("--version", action="version", version=f"markovbias {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    argv = sys.argv[1:] if argv is None else argv
    # Importing every command would take longer than correcting a sentence.
    for module in [name for name, verbs in _MODULES.items() if argv and argv[0] in verbs] or _MODULES:
        import_module(f".{module}", __name__).add_commands(commands)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack some symbols of a model
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        refuse_overwriting(args)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(message)
            args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return _leave(141)
    except OSError as error:
        return _leave(1, f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except MemoryError:
        return _leave(1, "out of memory")
    except (ValueError, ImportError) as error:
        return _leave(1, str(error))
    return 0


def _leave(status: int, message: str = "") -> int:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
    if message:
        say(message)
    return status
