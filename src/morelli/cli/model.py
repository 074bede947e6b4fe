"""`model use` and `model show`."""

import os
from dataclasses import asdict
from typing import Annotated
from urllib.parse import urlsplit

import typer

from morelli.cli import tune
from morelli.cli.flags import Config, Options, flags, spread
from morelli.cli.options import Json
from morelli.cli.output import emit, say
from morelli.cli.upkeep import print_check
from morelli.errors import ModelError, UsageError
from morelli.options.services import Service

SENT = (
    "It reads your questions, the pictures, the records and the documents that it asks for, but "
    "never a private column or document. The check sends nothing of yours."
)
app = typer.Typer(
    help="Choose the model that answers, or take a classifier elsewhere.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
@spread(service=flags(Service, "base_url", "key_variable", "timeout", "strong"))
def use(
    name: Annotated[
        str, typer.Argument(help="Such as `ollama:NAME` or `openai:NAME`, or `local` to go back.")
    ],
    service: Options,
    force: Annotated[bool, typer.Option("--force", help="Set it without checking it.")] = False,
    config: Config = None,
    json: Json = False,
) -> None:
    """Check a model, say what it will be sent, and make it the default of every command."""
    from morelli.models import configured
    from morelli.models.settings_file import save_local, save_model

    if not name.strip() or (name == "local" and service):
        raise UsageError("Name a model, with any options for it, or give `local` alone.")
    with configured(config):
        if name == "local":
            file, removed = save_local()
            say(f"Took {', '.join(removed) or 'nothing'} out of {file}.", aside=json)
        else:
            name, service = _tried(name, service, checks=not force, json=json)
            say(f"Wrote it into {save_model(name, service)}. No key is stored.", aside=json)
    show(config, json)


@app.command()
def show(config: Config = None, json: Json = False) -> None:
    """Say which model answers, and whether anything leaves this machine."""
    from morelli.models import configured
    from morelli.models.destinations import destinations
    from morelli.models.settings import ANSWERING_ROLES

    with configured(config):
        for number, found in enumerate(destinations()):
            emit(asdict(found)) if json else say(f"{'Also' if number else 'Model'}: {found}")
    for setting in ("model", "base_url", *ANSWERING_ROLES):
        if os.environ.get(variable := f"MORELLI_{setting.upper()}"):
            say(f"{variable} is set, and outranks the file.", aside=True)


def _tried(name: str, service: Options, *, checks: bool, json: bool) -> tuple[str, Options]:
    """The name and the settings with which the model will work from any folder and any shell."""
    from morelli.models import Model
    from morelli.models.destinations import destination
    from morelli.models.doctor import model_checks
    from morelli.models.hub import locate
    from morelli.models.settings import settings

    chosen = settings(name, service)
    address = urlsplit(chosen.base_url or "")
    if address.username or address.password or address.query:
        raise UsageError("The address may hold a key. Name the key's variable with --key-variable.")
    if chosen.key_variable and chosen.key_variable not in os.environ:
        raise UsageError("--key-variable takes the name of a variable that is set, and not a key.")
    model = Model(name, **service, retries=1)
    if (found := destination(model)).server:
        say(f"Checking {found}\n{SENT}", aside=json)
    for check in model_checks(model) if checks else ():
        print_check(check, json)
        if check.passed is False:
            raise ModelError(f"{name} has failed a check, so nothing was changed.")
    if not model.capabilities.remote:
        return locate(name).portable_name, service
    reached = {"base_url": chosen.base_url, "key_variable": chosen.key_variable}
    return name, service | {key: value for key, value in reached.items() if value}


app.command()(tune.export)
