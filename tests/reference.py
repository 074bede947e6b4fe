"""The two references, which `make docs` writes."""

import inspect
import pkgutil
import re
import textwrap
import typing
from pathlib import Path

import typer

import morelli
from morelli import evaluating, models, report, web
from morelli.cli import app
from morelli.models.settings import SettingKeywords

ROOT = Path(__file__).parents[1]
COMMANDS = ROOT / "docs/commands.md"
PYTHON = ROOT / "docs/python-reference.md"
ELSEWHERE = [
    "auditing.Grid",
    "batch.showing_progress",
    "images.Picture",
    "models.Backend",
    "models.Capabilities",
    "models.Decoding",
    "models.Message",
    "models.Prompt",
    "models.Reply",
    "models.configured",
]
MEMBERS = {
    "Classifier": "fit predict predict_proba vectors classify stream check_inputs labelling "
    "export load",
    "Collection": "info image close",
    "Model": "generate score",
    "Answer": "to_dict markdown",
    "Classification": "to_dict save reasons",
    "Plan": "parse",
}
INTERNAL = {"layouts", "exclude", "confined", "origins", "keeps_rows", "explainer"}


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
        words = (
            (n if p.required else f"[{n}]") + ("..." if p.nargs < 0 else "")
            for p, n in names.items()
        )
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


def declared_keywords(parameter):
    """The names in the `TypedDict` of a `**options: Unpack[...]`."""
    annotation = parameter.annotation
    if isinstance(annotation, str):  # the module postpones its annotations
        return list(SettingKeywords.__annotations__) if "SettingKeywords" in annotation else []
    is_unpacked = typing.get_origin(annotation) is typing.Unpack
    return list(typing.get_args(annotation)[0].__annotations__) if is_unpacked else []


def public_names():
    """By their names under `morelli`. A class is followed by its public members."""
    named = {name: getattr(morelli, name) for name in morelli.__all__}
    for module in (evaluating, web, report):
        named |= {f"{module.__name__[8:]}.{name}": getattr(module, name) for name in module.__all__}
    for name in ELSEWHERE:
        named[name] = pkgutil.resolve_name(f"morelli.{name}")
    for owner, members in MEMBERS.items():
        named |= {f"{owner}.{m}": getattr(named[owner], m) for m in members.split()}
    return dict(sorted(named.items(), key=lambda pair: pair[0].casefold()))


def python_reference():
    parts = [
        "# Python reference",
        "`make docs` writes this page from the docstrings. Every name is under `morelli`, and "
        "[The Python API](python.md) shows how they fit together.",
    ]
    for name, thing in public_names().items():
        is_member = name.rpartition(".")[0] in MEMBERS
        parts.append(f"{'###' if is_member else '##'} {name}")
        if thing is models.Prompt:
            parts.append("A sequence of `Message`s.")
        elif not callable(thing):
            parts.append(f"`{thing!r}`")
        else:
            parts += [*_signature(name, thing), _docstring(name, thing)]
    return "\n\n".join(parts) + "\n"


def _signature(name, thing):
    if thing in (morelli.MorelliError, models.Backend):
        return
    words = []
    for p in inspect.signature(thing).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        if keywords := declared_keywords(p):
            words += [] if any(word.startswith("*") for word in words) else ["*"]
            words += [f"{key}=..." for key in keywords if key not in INTERNAL]
        elif p.name not in ("self", *INTERNAL):
            plain = isinstance(p.default, str | int | float | tuple | None) or p.default is p.empty
            words.append(str(p.replace(annotation=p.empty)) if plain else f"{p.name}=...")
    call = f"{name.rpartition('.')[2]}({', '.join(words)})"
    yield f"```python\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```"


def _docstring(name, thing):
    assert thing.__doc__, f"{name} is public, and needs a docstring."
    return re.sub(r"docs/(\w+\.md)", r"[\1](\1)", inspect.cleandoc(thing.__doc__))


if __name__ == "__main__":
    COMMANDS.write_text(command_reference(), encoding="utf-8")
    PYTHON.write_text(python_reference(), encoding="utf-8")
