"""The command line. Its modules import the library only inside commands, so that `--help` is quick."""

import sys


def main() -> None:
    from roughcut.cli import reducing, selecting, enumerating, applying  # noqa: F401, I001  (This registers the commands, in this order.)
    from roughcut.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="roughcut")
