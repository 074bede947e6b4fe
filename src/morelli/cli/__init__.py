"""The `morelli` command: thin callers of the Python API.

Commands import what they need when they run, so that `--help` and `info` answer at once.
"""

import copy
import gc
import logging
import re
import sys
from glob import glob
from typing import Annotated

import typer

from morelli import __version__
from morelli.cli import (
    add,
    ask,
    audit,
    changes,
    check,
    classify,
    compare,
    demo,
    describe,
    experiments,
    explain,
    graph,
    items,
    model,
    search,
    serve,
    tag,
    texts,
    tune,
    upkeep,
)
from morelli.cli.output import Notices, as_flag, say
from morelli.errors import MorelliError, UsageError, first_line, wording_advice

INTERRUPTED = 130
_ADDRESS = re.compile(r"auto|local|ray://.+|[\w.-]+:\d+|\[.+\]:\d+")

app = typer.Typer(
    help="Vision-language models for specialist image collections, with the evidence shown.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    add.add,
    changes.undo,
    changes.redo,
    items.info,
    items.show,
    items.link,
    items.remove,
    changes.classes,
    search.search,
    ask.ask,
    check.check,
    explain.explain,
    describe.describe,
    texts.texts,
    tag.tag,
    compare.compare,
    compare.tour,
    classify.classify,
    audit.audit,
    tune.tune,
    tune.curve,
    tune.review,
    serve.serve,
    serve.mcp,
    add.export,
    experiments.fetch,
    upkeep.runs,
    upkeep.backup,
    upkeep.restore,
    upkeep.doctor,
):
    app.command(command.__name__)(command)
app.add_typer(graph.app, name="graph")
app.add_typer(model.app, name="model")
app.add_typer(experiments.app, name="eval")


def _version(wanted: bool) -> None:
    if wanted:
        say(f"morelli {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@wording_advice(as_flag)
def run(arguments: list[str]) -> int:
    """Run one command line. The status is 0 for done, 1 for failed and 2 for wrong usage."""
    from morelli.batch import showing_progress

    logger = logging.getLogger("morelli")
    logger.setLevel(logging.INFO)
    if not any(isinstance(handler, Notices) for handler in logger.handlers):
        logger.addHandler(Notices())
    try:
        with showing_progress():
            _app_for(arguments)(_with_address(arguments), prog_name="morelli")
    except SystemExit as done:
        if done.code == INTERRUPTED:
            say("Interrupted. What was done is kept: run the command again to go on.", aside=True)
        return int(done.code or 0)
    except MorelliError as error:
        say(f"Error: {error}", aside=True)
        return 2 if isinstance(error, UsageError) else 1
    except (MemoryError, RuntimeError) as error:
        from morelli.models.memory import is_out_of_memory, out_of_memory

        if not is_out_of_memory(error):
            raise
        say(f"Error: {out_of_memory(error)}", aside=True)
        return 1
    except OSError as error:
        say(f"Error: {error.filename or 'the system'}: {first_line(error)}.", aside=True)
        return 1
    return 0


def _app_for(arguments: list[str]) -> typer.Typer:
    """With only the command that is named, since Typer would first build the flags of them all."""
    named = [c for c in app.registered_commands if c.name in arguments[:1]]
    if not named or named[0].callback is demo.demo:  # which runs other commands
        return app
    narrowed = copy.copy(app)
    narrowed.registered_commands, narrowed.registered_groups = named, []
    return narrowed


def _with_address(arguments: list[str]) -> list[str]:
    """Typer has no option whose value may be left out."""
    pairs = zip(arguments, [*arguments[1:], ""], strict=False)
    return ["--ray=local" if a == "--ray" and not _ADDRESS.fullmatch(b) else a for a, b in pairs]


def _with_wildcards(arguments: list[str]) -> list[str]:
    """The shells of Windows leave `*.jpg` to the program. What matches no file stays as it is."""
    matches = (sorted(glob(word)) if "*" in word else [] for word in arguments)  # noqa: PTH207
    return [own for word, found in zip(arguments, matches, strict=True) for own in found or [word]]


def main() -> None:
    gc.set_threshold(100_000)  # rows make no cycles, and looking for some takes a fifth of an `add`
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # A console that cannot show a name must not end a run.
            reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    status = run(_with_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:])
    gc.freeze()  # or else Python goes through all the libraries' objects on its way out
    sys.exit(status)
