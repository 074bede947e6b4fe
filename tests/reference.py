"""The command reference, and the public surface as a list. `make docs` writes both.

Lines are only ever added to the list: each is a promise that a release has made.
"""

import dataclasses
import inspect
import tempfile
from pathlib import Path

import typer

import morelli
from morelli import evaluating, models, report, web
from morelli.answering import CheckedClaim
from morelli.answering.bulk import Answered
from morelli.answering.evidence import Evidence
from morelli.answering.options import AskOptions
from morelli.answering.results import Citation, Step
from morelli.auditing.results import Audit, Result
from morelli.classify import Prediction
from morelli.cli import app
from morelli.collection import Info, Item
from morelli.ingest import Reading, Skipped
from morelli.jobs.adding import AddReport
from morelli.jobs.curve import Point
from morelli.jobs.review import Doubt, Review
from morelli.jobs.tuning import Tuning
from morelli.knowledge.search import Hit
from morelli.models.settings import Settings
from morelli.web.tasks import Task

ROOT = Path(__file__).parents[1]
COMMANDS, PROMISES = ROOT / "docs/commands.md", ROOT / "tests/promises/public.txt"
RESULTS = [
    AddReport,
    Skipped,
    Info,
    Item,
    Hit,
    morelli.Answer,
    morelli.Plan,
    Evidence,
    Step,
    Citation,
    CheckedClaim,
]
RESULTS += [
    Answered,
    Prediction,
    morelli.Classification,
    Audit,
    Result,
    Tuning,
    Point,
    Review,
    Doubt,
    Task,
]
UNPROMISED = {"layouts", "exclude", "confined", "origins"}


def commands(group=None, path="morelli"):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def command_reference():
    parts = ["# Commands", "`make docs` writes this page from the program's own help."]
    for path, command in commands():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        names = {p: (p.metavar or p.name.upper()).strip("[].") for p in arguments}
        words = ((n if p.required else f"[{n}]") + "..." * (p.nargs < 0) for p, n in names.items())
        rows = ["| | |", "|---|---|"]
        for p in command.params:
            label = names.get(p) or " ".join(
                [", ".join(p.opts + p.secondary_opts), p.metavar or ""]
            )
            plain = p.default is not None and not isinstance(p.default, bool)
            default = f" Default: {p.default}." if plain and not p.required else ""
            if text := ((getattr(p, "help", None) or "") + default).strip():
                rows.append(f"| `{label.strip().replace('|', ' or ')}` | {text} |")
        usage = " ".join([path, *words])
        parts += [
            f"## {path.removeprefix('morelli ')}",
            f"`{usage}`",
            command.help,
            "\n".join(rows),
        ]
    return "\n\n".join(parts) + "\n"


def parameters(name, function):
    yield f"python {name}"
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        if p.name not in ("self", *UNPROMISED):
            where = f" at {place}" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
            optional = p.default is not p.empty or p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
            yield f"python {name}({p.name}){where}" + " optional" * optional


def public_surface():
    named = {name: getattr(morelli, name) for name in morelli.__all__}
    for module in (evaluating, web, report):
        named |= {f"{module.__name__[8:]}.{name}": getattr(module, name) for name in module.__all__}
    named |= {"ask's options": AskOptions.of, "models.configured": models.configured}
    named |= {f"models.{n}": getattr(models, n) for n in ("Capabilities", "Decoding", "Reply")}
    methods = {
        "Classifier": "fit predict predict_proba classify stream",
        "Collection": "info image close",
        "Model": "generate score",
        "Answer": "to_dict markdown",
        "Classification": "to_dict save",
        "Plan": "parse",
    }
    named |= {f"{c}.{m}": getattr(named[c], m) for c, own in methods.items() for m in own.split()}
    for name, thing in named.items():
        simple = not callable(thing) or thing in (morelli.MorelliError, *RESULTS)
        yield from [f"python {name}"] if simple else parameters(name, thing)
    for kind in (*RESULTS, Reading):
        fields = (field.name for field in dataclasses.fields(kind))
        yield from (
            f"key {kind.__name__}.{name}"
            for name in fields
            if name not in UNPROMISED and (kind, name) != (Evidence, "position")
        )
    yield from (f"setting {name}" for name in Settings.model_fields)
    for path, command in commands():
        yield f"command {path}"
        for place, p in enumerate(p for p in command.params if p.param_type_name == "argument"):
            yield f"command {path} {p.name.upper()} at {place}"
        flags = (flag for p in command.params for flag in p.opts + p.secondary_opts)
        yield from (f"command {path} {flag}" for flag in flags if flag.startswith("-"))
    with tempfile.TemporaryDirectory() as folder, morelli.Collection(folder) as collection:
        specification = web.create_app(collection).openapi()
    for path, methods in specification["paths"].items():
        for method, operation in methods.items():
            yield f"route {method.upper()} {path}"
            own = operation.get("parameters", ())
            yield from (f"route {method.upper()} {path} {p['name']}" for p in own)
    for name in ("Asking", "Labelling", "Starting"):
        yield from (
            f"body {name}.{key}"
            for key in specification["components"]["schemas"][name]["properties"]
        )


if __name__ == "__main__":
    COMMANDS.write_text(command_reference(), encoding="utf-8")
    promised = PROMISES.read_text(encoding="utf-8").splitlines() if PROMISES.exists() else []
    PROMISES.write_text("\n".join(sorted({*promised, *public_surface()})) + "\n", encoding="utf-8")
