"""The entry point. Only the command that was asked for is imported, which keeps start-up short."""

import io
import os
import sys
from importlib import import_module

import typer

from engine import __version__
from engine.errors import BadInput, OrbweaveError, printable

# Each is the module engine.cli.<name>, whose `command` is a function or a Typer group.
COMMANDS = (
    "crawl",
    "refresh",
    "search",
    "ask",
    "read",
    "why",
    "serve",
    "mcp",
    "site",
    "status",
    "pin",
    "field",
    "eval",
    "report",
    "export",
    "reindex",
    "ocr",
    "embed",
    "backup",
    "schedule",
    "move",
    "login",
    "user",
)


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback(invoke_without_command=True)
    def orbweave(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
        """A search engine for the websites of your choice."""
        if version:
            print(f"Orbweave {__version__}")
            raise typer.Exit

    for name in names:
        module = import_module(f"engine.cli.{name}")
        command = module.command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, context_settings=getattr(module, "CONTEXT", None))(command)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not have a crawled page's characters
    asked = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        build_app(asked or COMMANDS)(prog_name="orbweave")
    except OrbweaveError as error:
        print(f"orbweave: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
