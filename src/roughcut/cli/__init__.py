"""The command line. Its modules import the library only inside commands, so that `--help` is quick."""

import gc
import sys
from importlib import import_module

from typer import Typer

from roughcut.cli.app import app


def application() -> Typer:
    for module in (
        "reducing",
        "selecting",
        "evaluating",
        "enumerating",
        "keys",
        "bireducts",
        "applying",
        "checking",
        "points",
        "compiling",
    ):
        import_module(f"roughcut.cli.{module}")  # This registers its commands.
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # Most of a short run is imports, which make many objects and no garbage.
    try:
        # On Windows, Typer would expand wildcards, and `--missing ?` would become the name of a file.
        application()(prog_name="roughcut", windows_expand_args=False)
    finally:
        gc.freeze()  # Otherwise Python looks through them all once more before it exits.
