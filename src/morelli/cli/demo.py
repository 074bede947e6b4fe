"""`demo`: the real commands, run on the built-in sample."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from morelli.cli.flags import hardware, spread
from morelli.cli.options import Json, ModelName
from morelli.cli.output import say
from morelli.errors import InputError

QUESTION = "Where did Malevich first show this picture, and what did hanging it in a corner mean?"


@spread(device=hardware)
def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path("morelli-demo"),
    model: ModelName = None,
    files_only: Annotated[
        bool, typer.Option("--files-only", help="Write the sample, and run nothing.")
    ] = False,
    json: Json = False,
) -> None:
    """Make a small sample, then add, ask and classify. Needs no key and no GPU."""
    from morelli.models.defaults import DEFAULT_VLM, PINNED, TUNED_VLM
    from morelli.models.hub import announce_downloads
    from morelli.sample import write_sample

    sample, museum, survey = folder / "sample", folder / "museum", folder / "survey"
    if folder.exists() and not (sample / "README.txt").is_file() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files. Name a new or empty folder for the demo.")
    tell = partial(say, aside=json)
    tell(f"Making a sample in {sample}: simulated radio galaxies, and paintings redrawn in code.")
    write_sample(sample)
    if files_only:
        return
    unused = {TUNED_VLM, DEFAULT_VLM} if model else {TUNED_VLM}
    announce_downloads(name for name in PINNED if name not in unused)
    vlm = ["--model", model] if model else []
    commands: list[list[str | Path]] = [
        ["add", museum, sample / "paintings.csv", sample / "notes/art", "--domain", "art"],
        ["ask", museum, "black-square", QUESTION, *vlm],
        ["add", survey, sample / "labelled.csv", sample / "notes/radio", "--domain", "radio"],
        ["classify", survey, sample / "new.csv", "--method", "knn", *vlm],
    ]
    for command in commands:
        words = [*map(str, command), *(["--json"] if json else [])]
        tell(f"\n$ morelli {shlex.join(words)}")
        program = context.find_root().command
        if status := program.main(words, prog_name="morelli", standalone_mode=False):
            raise typer.Exit(status)
    tell("\nThe collections are yours to play with. Try:")
    suggestions: list[list[str | Path]] = [
        ["explain", museum, "arithmetic-composition"],
        ["ask", survey, "sim-01", "Why is this FR-II?"],
        ["search", museum, "a red shape", "--images"],
    ]
    for command in suggestions:
        tell(f"  morelli {shlex.join(map(str, command))}")
    tell(f"\nTo see the paintings in a browser:\n  morelli serve {shlex.quote(str(museum))}")
