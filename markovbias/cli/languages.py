"""The command that lists the languages."""

from ..languages.cache import cache_folder
from ..languages.catalogue import LANGUAGES
from .options import Args, Commands, add_command, print_table


def add_commands(commands: Commands) -> None:
    add_command(commands, "languages", languages)


def languages(args: Args) -> None:
    """List the languages that are corrected with no model of your own."""
    print_table([("code", "language", "script"), *((each.code, each.name, each.script) for each in LANGUAGES.values())])
    print(f"\nEach is built on first use, and kept in {cache_folder()}")
