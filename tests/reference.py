"""The references, which `make docs` writes."""

import inspect
import pkgutil
import re
import types
import typing
from pathlib import Path

import numpy as np
import typer

import morelli
from morelli import evaluating, models, report, web
from morelli.auditing import Grid
from morelli.cli import app
from morelli.models.defaults import PINNED
from morelli.options import OptionSet
from tests import reference_tables

ROOT = Path(__file__).parents[1]
ELSEWHERE = [
    "auditing.Grid",
    "batch.showing_progress",
    "classify.tuning.framing.prompts_for",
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
    "Classification": "to_dict save save_galaxies save_to_label finished reasons",
    "Plan": "parse",
}
INTERNAL = {"self", "origins", "explainer"}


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


def model_reference():
    rows = ["| Model | What it does | Download | Licence | Commit |", "|---|---|---|---|---|"]
    for name, model in PINNED.items():
        link = f"[{name}](https://huggingface.co/{name}/tree/{model.commit})"
        cells = link, model.role, f"{model.megabytes:,} MB", model.licence, f"`{model.commit[:7]}`"
        rows.append(f"| {' | '.join(cells)} |")
    parts = [
        "# Default models",
        "`make docs` writes this page from the code. Morelli fetches a model from the Hugging Face "
        "hub when a job first needs it, and keeps it in the hub's cache, which `HF_HOME` can move.",
        "\n".join(rows),
        "Each name stands for the commit in the table, with which Morelli was measured. If only "
        "another commit is on disk, Morelli keeps to it, and `morelli doctor` says so. If a mirror "
        "of the hub lacks the commit, Morelli takes the latest, with a warning. Write "
        "`NAME@REVISION` for a revision of your choice.",
        "The licences are those that the models' cards state. CC BY 4.0 asks you to credit "
        "deepset if you pass its model on. The DeBERTa model was trained partly on "
        "[ANLI](https://github.com/facebookresearch/anli), a data set for non-commercial use. If "
        "that matters to you, name another `entailment` model in a domain file.",
    ]
    return "\n\n".join(parts) + "\n"


def public_names():
    """By their names under `morelli`. A class is followed by its public members."""
    named = {name: getattr(morelli, name) for name in morelli.__all__}
    named = {name: thing for name, thing in named.items() if callable(thing)}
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
        "`make docs` writes this page from the code. Every name is under `morelli`, and "
        "[Use Morelli from a program](python.md) shows how they fit together.",
    ]
    groups = {}
    for name, thing in public_names().items():
        is_member = name.rpartition(".")[0] in MEMBERS
        parts.append(f"{'###' if is_member else '##'} {name}")
        if thing is models.Prompt:
            parts.append("A sequence of `Message`s.")
        elif not callable(thing):
            parts.append(f"`{thing!r}`")
        elif thing in (morelli.MorelliError, models.Backend):
            parts.append(_docstring(name, thing))
        elif inspect.isclass(thing) and issubclass(thing, OptionSet):
            parts += [_docstring(name, thing), _table(thing)]
        else:
            function = thing.__init__ if inspect.isclass(thing) else thing
            parts += [_signature(name, function), _docstring(name, thing)]
            taken = getattr(function, "options", ())
            groups |= {kind.__name__: kind for kind in taken if kind is not Grid}
            parts += [_options_taken(function)] if taken else []
    parts += ["# Options", "Each is a keyword of the functions that link to its table."]
    for name, kind in sorted(groups.items()):
        parts += [f"## {name}", _docstring(name, kind), _table(kind)]
    return "\n\n".join(parts) + "\n"


def _signature(name, function):
    signature = inspect.signature(inspect.unwrap(function))
    words = []
    for p in signature.parameters.values():
        if p.name in INTERNAL:
            continue
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        word = str(p.replace(annotation=p.empty, default=p.empty))
        if p.kind is p.VAR_KEYWORD:
            word = "**options"
        else:
            word += f": {_type(p.annotation)}"
        if p.default is not p.empty:
            is_plain = isinstance(p.default, str | int | float | tuple | None)
            word += f" = {p.default!r}" if is_plain else " = ..."
        words.append(word)
    start, result = f"{name.rpartition('.')[2]}(", _type(signature.return_annotation)
    end = ")" if function.__name__ == "__init__" else f") -> {result}"
    call = start + ", ".join(words) + end
    if len(call) > 100:
        call = "\n".join([start, *(f"    {word}," for word in words), end])
    return f"```python\n{call}\n```"


def _type(annotation):
    """Without the modules' names, and alike under every version of Python."""
    if isinstance(annotation, str):
        return annotation
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return " | ".join(map(_type, parts))
    if origin is typing.Literal:
        return " | ".join(map(repr, parts))
    if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
        return "ndarray"
    if origin:
        return f"{_type(origin)}[{', '.join(map(_type, parts))}]"
    if isinstance(annotation, list):
        return f"[{', '.join(map(_type, annotation))}]"
    if isinstance(annotation, typing.ForwardRef):
        return annotation.__forward_arg__
    special = {None: "None", types.NoneType: "None", ...: "..."}
    return special.get(annotation) or annotation.__name__


def _options_taken(function):
    anchors = {kind.__name__: kind.__name__.lower() for kind in function.options}
    anchors |= {"Grid": "auditinggrid"} if "Grid" in anchors else {}
    links = " and ".join(f"[{name}](#{anchor})" for name, anchor in anchors.items())
    but = " and ".join(f"`{name}`" for name in function.but)
    return f"It takes the keywords of {links}{f', except {but}' if but else ''}."


def _table(kind):
    rows = ["| Option | Type | Default | Meaning |", "|---|---|---|---|"]
    for name, field in kind.documented().items():
        typed = _type(field.type).replace("|", "\\|")
        rows.append(f"| `{name}` | `{typed}` | `{field.default!r}` | {kind.description(name)} |")
    return "\n".join(rows)


def _docstring(name, thing):
    assert thing.__doc__, f"{name} is public, and needs a docstring."
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", inspect.cleandoc(thing.__doc__))


WRITERS = {
    "commands.md": command_reference,
    "python-reference.md": python_reference,
    "default-models.md": model_reference,
    "settings.md": reference_tables.settings_reference,
    "formats.md": reference_tables.format_reference,
    "catalogue-columns.md": reference_tables.column_reference,
    "domain-keys.md": reference_tables.domain_reference,
}

if __name__ == "__main__":
    for page, writer in WRITERS.items():
        (ROOT / "docs" / page).write_text(writer(), encoding="utf-8")
