"""The Typer application, and the decorator that makes a function a command."""

import inspect
import sys
import warnings
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from roughcut import RoughcutError, RoughcutWarning, __version__
from roughcut.cluster import client as cluster
from roughcut.terminal import printable

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"roughcut {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Find the fewest columns of a table, at the coarsest level of detail, that still decide its target."""


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


class _Command(TyperCommand):
    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        """If an option is unknown here, say which commands have it."""
        try:
            return super().parse_args(context, arguments)
        except Exception as error:  # Typer does not export click's class for it.
            name, commands = getattr(error, "option_name", None), context.parent.command.commands
            takers = [
                verb
                for verb, other in commands.items()
                if any(name in (*given.opts, *given.secondary_opts) for given in other.params)
            ]
            if takers and self.name not in takers:
                context.fail(f"{name} is an option of {', '.join(takers)}, and not of {self.name}.")
            raise


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a command. A parameter whose type is a dataclass stands for that group of options."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    def run(**given: Any) -> None:
        made = {
            name: group(**{key: given.pop(key) for key in group.__dataclass_fields__})
            for name, group in groups.items()
        }
        try:
            with cluster.opened, warnings.catch_warnings():
                warnings.simplefilter("always", RoughcutWarning)
                warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
                function(**given, **made)
        except RoughcutError as error:
            note(f"Error: {error}")
            raise typer.Exit(2) from None
        except MemoryError:
            note("Error: The table does not fit in this machine's memory. Try --scheduler local.")
            raise typer.Exit(2) from None
        except KeyboardInterrupt:
            raise typer.Exit(130) from None

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    summary = inspect.cleandoc(function.__doc__ or "").partition("\n")[0]
    app.command(function.__name__, help=function.__doc__, short_help=summary, cls=_Command)(run)
    return function
