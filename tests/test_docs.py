"""The manual is true: its reference is current, its links lead somewhere, and its examples run."""

import re
import shlex
from pathlib import Path

import pytest

from morelli import cli
from tests import reference

PAGES = sorted([*reference.ROOT.glob("*.md"), *reference.ROOT.glob("docs/*.md")])
QUICK = re.compile(r"<!-- runs -->\n```(\w+)\n(.*?)```", re.S)
PRINTED = {
    "astronomers.md": r"Labelled \d+ images.*Confusion matrix.*Likely mistakes.*Wrote the model",
    "curators.md": r"added, 0 updated, 0 unchanged, 0 skipped.*corner.*Malevich.*Wrote \d+ items",
    "domains.md": r"[1-9]\d* added, 0 updated, 0 unchanged, 0 skipped",
    "python.md": r"\d%",
}


def lines(block):
    return [
        shlex.split(line, comments=True)[1:]
        for line in block.replace("\\\n", "").splitlines()
        if line.startswith("morelli ")
    ]


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def figures(text):
    return set(re.findall(r"\d+ of \d+|\d+(?:[.,]\d+)*%?", text))


@pytest.mark.parametrize("name", reference.WRITERS)
def test_the_references_are_current(name):
    page = (reference.ROOT / "docs" / name).read_text("utf-8")
    assert page == reference.WRITERS[name](), "Run `make docs`."


def test_each_headline_of_the_readme_stands_in_the_section_that_it_links_to():
    readme = (reference.ROOT / "README.md").read_text("utf-8")
    results = (reference.ROOT / "docs/results.md").read_text("utf-8")
    sections = {anchor_of(part.partition("\n")[0]): part for part in results.split("\n## ")}
    rows = re.findall(r"(?m)^\|.*", readme.partition("## How well")[2].partition("\n## ")[0])[2:]
    assert rows
    for row in rows:
        anchor, headline = re.search(r"results\.md#([\w-]+)\) \|(.*)", row).groups()
        assert figures(headline)
        assert figures(headline) <= figures(sections[anchor]), row


def test_the_readme_leads_to_every_page():
    readme = (reference.ROOT / "README.md").read_text("utf-8")
    assert [p.name for p in PAGES if p.name not in readme] == ["README.md"]


def test_the_code_names_only_pages_that_exist():
    files = [
        file
        for folder in ("src", "benchmarks")
        for file in (reference.ROOT / folder).rglob("*")
        if file.suffix in (".py", ".toml", ".html", ".js")
    ]
    named = {n for f in files for n in re.findall(r"docs/([\w-]+\.md)", f.read_text("utf-8"))}
    assert named <= {page.name for page in PAGES}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_flags_exist(page):
    text, known = page.read_text("utf-8"), dict(reference.commands())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in map(anchor_of, headings)
    for words in (
        words for block in re.findall(r"```sh\n(.*?)```", text, re.S) for words in lines(block)
    ):
        command = known.get(" ".join(["morelli", *words[:2]])) or known[f"morelli {words[0]}"]
        flags = {flag for p in command.params for flag in p.opts + p.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= flags


@pytest.mark.real
@pytest.mark.parametrize(
    "page", [p for p in PAGES if QUICK.search(p.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_quick_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.run(["demo", "--files-only"]) == 0
    monkeypatch.chdir("morelli-demo/sample")
    names = {}
    capsys.readouterr()
    for language, block in QUICK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(block, names)
        elif language == "toml":
            (tmp_path / "morelli-demo/sample" / block.split("\n")[0].strip("# ")).write_text(
                block, "utf-8"
            )
        for words in lines(block):
            assert (words, cli.run(words)) == (words, 0)
        files = re.findall(r"[\w/-]+\.(?:fits|html|png|xlsx|vot)\b", block)
        assert [name for name in files if not Path(name).is_file()] == []
    assert re.search(PRINTED[page.name], capsys.readouterr().out, re.S)
