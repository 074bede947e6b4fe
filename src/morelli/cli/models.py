"""`model export`."""

from pathlib import Path
from typing import Annotated

import typer

import morelli
from morelli.cli.options import (
    Encoder,
    Folder,
    GroupOption,
    Json,
    Level,
    ModelName,
    Positions,
    TimeBudget,
    minutes,
    opened,
)
from morelli.cli.output import emit, say

app = typer.Typer(help="Take a classifier elsewhere.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def export(
    folder: Folder,
    destination: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")],
    method: Annotated[str, typer.Option(help="As for `classify`.")] = "auto",
    positions: Positions = None,
    level: Level = 0.9,
    seed: Annotated[int, typer.Option(help="For what auto trains.")] = 0,
    time_budget: TimeBudget = "10",
    group: GroupOption = None,
    encoder: Encoder = None,
    model: ModelName = None,
    json: Json = False,
) -> None:
    """Write a model that `classify FOLDER` uses without the collection, and its card."""
    from morelli.classify.model_folder import CARD, check_destination

    check_destination(destination)
    classifier = morelli.Classifier(
        method,
        positions=positions,
        level=level,
        seed=seed,
        time_budget=minutes(time_budget),
        group=group,
        encoder=encoder,
        model=model,
    )
    with opened(folder) as collection:
        classifier.fit(collection).export(destination)
    if json:
        emit({"folder": str(destination), "method": classifier.method_})
    else:
        say(f"Wrote the model and its labelled images. {destination / CARD} describes it.")
