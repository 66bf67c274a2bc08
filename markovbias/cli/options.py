"""What the commands share."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn, TypeAlias, TypeVar

import markovbias as mb

from ..formats.text import extension
from ..runtime.errors import require

Args: TypeAlias = argparse.Namespace
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"
Loaded = TypeVar("Loaded")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")

    def add_encoding(self) -> None:
        self.add_argument("--encoding", type=encoding, default="utf-8", help="of the text files (default: utf-8)")

    def add_jobs(self) -> None:
        self.add_argument("-j", "--jobs", type=int, metavar="N", help="threads (default: all cores)")

    def add_scheduler(self) -> None:
        self.add_argument("--scheduler", metavar="ADDRESS", help="share the work out on this Dask scheduler's workers")


def add_command(commands: Commands, name: str, run: Callable[[Args], None]) -> Parser:
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def add_group(commands: Commands, name: str, summary: str) -> Commands:
    return commands.add_parser(name, help=summary, description=summary).add_subparsers(metavar="WHAT", required=True)


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(name) from None
    return name


def run_options(args: Args) -> dict[str, Any]:
    return {"n_jobs": args.jobs, "progress": sys.stderr.isatty()}


def load_as(kind: type[Loaded], path: str) -> Loaded:
    loaded = mb.read_arpa(path) if extension(path) == "arpa" else mb.load(path)
    if not isinstance(loaded, kind):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, but a {kind.__name__.lower()} is needed here")
    return loaded


def refuse_overwriting(output: str | None, *inputs: str | None) -> None:
    """Also fails early, rather than after the work, if the output has nowhere to go."""
    if output is None:
        return
    require(Path(output).resolve().parent.is_dir(), f"the folder of {output} does not exist")
    for path in filter(None, inputs):
        source = Path("/dev/stdin" if path == "-" else path)
        same = Path(output).is_file() and source.exists() and source.samefile(output)
        require(not same, f"the output {output} is also an input; choose another path")


def print_table(rows: Iterable[Iterable[object]]) -> None:
    """Align columns: the first to the left, and the others to the right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for first, *others in cells:
        print(first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(others, widths[1:])), sep="  ")
