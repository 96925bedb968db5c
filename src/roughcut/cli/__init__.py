"""The command line. Its modules import the library only inside commands, so that `--help` is quick."""

import sys
from importlib import import_module

from typer import Typer

from roughcut.cli.app import app


def application() -> Typer:
    for module in ("reducing", "selecting", "enumerating", "applying"):
        import_module(f"roughcut.cli.{module}")  # This registers its commands.
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    application()(prog_name="roughcut")
