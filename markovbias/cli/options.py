"""What the commands share."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn

import markovbias as mb

from ..formats.recognition import FOREIGN
from ..formats.sources import opened
from ..runtime.display import printable
from ..runtime.errors import require

type Args = argparse.Namespace
type Commands = argparse._SubParsersAction[Parser]


class InputPath(str):
    """A file that a command reads, and so must not write."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see --help)\n")

    def add_encoding(self) -> None:
        self.add_argument("--encoding", type=encoding, default="utf-8", help="of the text files (default: utf-8)")

    def add_input(self, *names: str, metavar: str = "FILE", **options: Any) -> None:
        self.add_argument(*names, type=InputPath, metavar=metavar, **options)

    def add_output(self, help: str = "default: standard output", required: bool = False) -> None:
        def path(name: str) -> str | None:
            return None if name == "-" else name

        self.add_argument("-o", "--output", type=path, required=required, metavar="FILE", help=help)

    def add_output_dir(self) -> None:
        self.add_argument("--output-dir", metavar="FOLDER", help="where a folder's corrections go")
        self.add_argument(
            "--force", action="store_true", help="overwrite files there that are not ours, or were edited"
        )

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


def load_as[Loaded](kind: type[Loaded], path: str, encoding: str = "utf-8") -> Loaded:
    """A model file, an ARPA file or a table of rules, whichever the content is."""
    with opened(path) as source:
        if source.format in ("text", "table") and issubclass(mb.Channel, kind) and source.extension != "npz":
            loaded: object = mb.read_rules(source, encoding)
        elif source.format in FOREIGN and source.extension != "npz":
            raise source.refusal("a model")
        else:
            loaded = mb.read_arpa(source) if source.format == "arpa" else mb.load(source)
    if not isinstance(loaded, kind):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, but a {kind.__name__.lower()} is needed here")
    return loaded


def refuse_overwriting(args: Args) -> None:
    """Also fails early, rather than after the work, if the output has nowhere to go."""
    output = Path(getattr(args, "output", None) or "/dev/stdout")
    require(output.exists() or output.resolve().parent.is_dir(), f"the folder of {output} does not exist")
    require(not output.is_dir(), f"the output {output} is a folder; name a file")
    given = [each for value in vars(args).values() for each in (value if isinstance(value, list) else [value])]
    inputs = [path for path in given if isinstance(path, InputPath)]
    require(inputs.count("-") < 2, "standard input can be only one of the files")  # type: ignore[arg-type]
    for path in inputs:
        source = Path("/dev/stdin" if path == "-" else path)
        same = output.is_file() and source.exists() and source.samefile(output)
        require(not same, f"the output {output} is also an input; choose another path")


def say(line: object) -> None:
    print(f"markovbias: {printable(line)}", file=sys.stderr)


def print_table(rows: Iterable[Iterable[object]]) -> None:
    """Align columns: the first to the left, and the others to the right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for first, *others in cells:
        print(first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(others, widths[1:])), sep="  ")
