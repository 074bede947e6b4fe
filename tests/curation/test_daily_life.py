"""Random days in a catalogue's life, held against the model in `daily_model`.

MORELLI_DAYS=100-300 runs other seeds. A failure prints the steps that led to it.
"""

import os
import random
import re
from collections import Counter
from dataclasses import replace
from functools import partial

from fastapi.testclient import TestClient

import morelli
from morelli.curation.add import writes
from morelli.web import create_app
from tests.curation.daily_model import Curator, Expected
from tests.curation.kills import Killed, killed_at
from tests.fakes import scripted, words

SEEDS = range(*map(int, os.environ.get("MORELLI_DAYS", "0-9").split("-")))
STEPS = 40
EDITS = (
    *("append", "edit", "blank", "reorder", "drop", "reuse_id", "renumber"),
    *("rename_column", "add_column", "delete_column", "move_file"),
)
ACTS = {"add": 12, "correct": 3, "hide": 2, "publish": 1, "remove": 1, "undo": 5, "redo": 5}
ACTS |= {"add_export": 1, "look_everywhere": 0.3}
# Each must have happened. A table's name or an edit counts only where its add changed something.
NEEDED = {
    *("paintings", "drawings", "sketches", "wall", "labels", "replaces", "export added"),
    *(set(EDITS) - {"reorder", "move_file"}),
    *(f"{kind} changes nothing" for kind in ("add", "reorder", "move_file")),
    *("correct", "private", "public", "remove", "undo", "redo"),
    *("add killed and undone", "add killed and repeated"),
    *("undo killed", "redo killed", "remove killed"),
    *(f"public values in {name}" for name in ("prompts", "pages", "hits", "export")),
}


def held(item):
    """All the values that came from tables."""
    values = {item.listed, item.description, *(item.metadata | item.private).values()}
    return (values | {view.path for view in item.views}) - {None}


def words_in(text):
    return set(re.findall(r"(?=([bcdfghklmnprstvz]{9}))", str(text).lower()))


class Days:
    """Each act does one thing to the collection and to the model."""

    def __init__(self, folder, seed, domain, counts):
        self.folder, self.random, self.counts = folder, random.Random(seed), counts
        self.curator, self.expected = Curator(folder / "files", self.random), Expected()
        self.collection = morelli.Collection(folder / "collection", domain)
        # Where no wall text or label hangs on an item, `add` is freer to give it another id.
        self.tables = self.curator.tables[: 2 if seed % 3 == 1 else 5]
        self.private = set()  # the lasting names of the private columns, with their tables'
        self.classes = set()  # which keep their numbers, even when they have no items
        self.ids = {}  # by work: the id that it had last
        self.written = {}  # by work: a person's text
        self.steps = []

    def live(self):
        for table in self.tables[:3]:
            self.add(table)
        for act in self.random.choices(list(ACTS), list(ACTS.values()), k=STEPS):
            getattr(self, act)()
            self.check()
        self.look_everywhere()

    def note(self, *kinds, detail=""):
        self.counts.update(kinds)
        self.steps.append(f"{', '.join(kinds)} {detail}")

    def items(self):
        """By work."""
        found = {}
        for item in self.collection.items:
            works = {self.curator.owners.get(word) for word in words_in(held(item))} - {None}
            assert len(works) == 1, f"{item.id} is of the works {works}"
            assert works.isdisjoint(found), f"{item.id} is of a work that has an item"
            found[works.pop()] = item
        return found

    def check(self):
        items, expected = self.items(), self.expected
        assert items.keys() == expected.works()
        for work, item in items.items():
            given = expected.values(work).values()
            assert held(item) <= set().union(*given), f"{item.id} has what no table gives"
            assert all(held(item) & values for values in given), f"{item.id} lacks a value"
            assert item.label == expected.corrected.get(work, item.listed), item.id
            self.check_hidden(item.metadata)
            self.classes.add(item.label)
            self.ids[work] = item.id
        written = {items[work].id: text for work, text in self.written.items() if work in items}
        assert {text.item: text.text for text in self.collection.texts} == written
        self.check_files(self.collection.path)

    def check_files(self, folder):
        owners, expected = self.curator.owners, self.expected
        removed = {word for word in owners if owners[word] in expected.removed} - self.classes
        for file in (file for file in folder.rglob("*") if file.is_file()):
            banned = removed if file.name == "collection.sqlite" else removed | expected.secrets
            content = file.read_bytes().lower()
            assert not [word for word in banned if word.encode() in content], file

    def check_hidden(self, *outputs):
        assert not words_in(outputs) & self.expected.secrets

    def check_report(self, report, before):
        """It names each item that differs, and gives each public value that has gone."""
        after, named = self.items(), {change.name for change in report.changes}
        for work, old in before.items():
            new = after.get(work)
            if new is None or held(new) != held(old):
                assert named & {old.id, new and new.id}, f"{old.id} changed in silence"
            if new:
                lost = words_in(held(old) - held(new)) - words_in(old.private)
                assert lost & self.curator.owners.keys() <= words_in(report.changes), old.id
        self.check_hidden(report.to_dict())

    def run(self, command, *, is_killed=False):
        """After a dry run. Gives no report if the command was killed."""
        revision = self.collection.database.revision()
        rehearsal, before = command(dry_run=True), self.items()
        assert self.collection.database.revision() == revision
        if report := self.attempt(partial(command, dry_run=False), is_killed=is_killed):
            assert replace(rehearsal, dry_run=False) == report
            self.check_report(report, before)
        return report

    def attempt(self, command, *, is_killed):
        try:
            with killed_at(self.random.randint(1, 7) if is_killed else -1):
                return command()
        except Killed:
            self.collection.close()
            self.collection = morelli.Collection(self.collection.path)
            return None

    def add(self, table=None):
        kinds, replaces = [], None
        if table is None:
            table = self.random.choice(self.tables)
            edits = self.random.sample(EDITS, self.random.choice([0, 1, 1, 2, 2, 3]))
            kinds = [edit for edit in edits if table.rows and getattr(self.curator, edit)(table)]
            is_listed = any(name == table.name for name, _ in self.expected.listed)
            # With no accession number, a row under a new id could be a second impression.
            is_in_doubt = table.is_renumbered and "accession number" not in table.headers
            if is_listed and (self.random.random() < 0.4 or is_in_doubt):
                replaces = table.path.name
        if not table.is_catalogue:
            self.write_about_items(table)
        if not table.rows:
            return
        table.write()
        for name in (name for owner, name in self.private if owner == table.name):
            self.expected.secrets |= {row[name] for row in table.rows.values() if name in row}

        def command(dry_run):
            return morelli.add(
                self.collection, table.path, replaces=replaces, embed=False, dry_run=dry_run
            )

        before = self.items()
        kinds += ["replaces"] if replaces else []
        self.steps.append(f"add {table.name} {kinds}")
        self.steps.append(table.path.read_text())
        if not self.run(command, is_killed=self.random.random() < 0.3):
            is_begun = self.shown(self.items()) != self.shown(before)
            if is_begun and self.random.random() < 0.4:
                self.note("add killed and undone")
                morelli.undo(self.collection)
                self.expected.undone = []
                assert self.shown(self.items()) == self.shown(before)
                return
            self.note("add killed and repeated" if is_begun else "add killed early")
            self.run(command)
        is_step = self.shown(self.items()) != self.shown(before)
        if is_step:
            self.counts.update([table.name, *kinds])
        else:
            self.counts.update(f"{kind} changes nothing" for kind in kinds or ["add"])
        self.expected.add(table.name, table.rows, replaces=replaces, is_step=is_step)

    def shown(self, items):
        return {w: (i.id, held(i), i.metadata | i.private) for w, i in items.items()}

    def write_about_items(self, table):
        """Wall texts and labels go by the ids that the collection shows, where those are clear."""
        items = self.items()
        for work in self.random.sample(sorted(items), min(len(items), 4 - len(table.rows))):
            table.rows.setdefault(work, self.curator.row(table, work))
        bearers = {(i, work) for own in self.curator.tables[:2] for work, i in own.ids.items()}
        table.rows = {
            work: row
            for work, row in table.rows.items()
            if work in items and all(other == work for i, other in bearers if i == items[work].id)
        }
        table.ids = {work: items[work].id for work in table.rows}
        if table.rows:
            table.write()
            skipped = morelli.add(self.collection, table.path, embed=False, dry_run=True).skipped
            table.rows = {
                work: row
                for work, row in table.rows.items()
                if not any(f"id {table.ids[work]!r} could mean" in one.reason for one in skipped)
            }

    def undo(self):
        if self.expected.done:
            self.turn(morelli.undo)
            self.expected.undo()

    def redo(self):
        if self.expected.undone:
            self.turn(morelli.redo)
            self.expected.redo()

    def turn(self, job):
        def command(dry_run):
            return job(self.collection, dry_run=dry_run)

        self.note(job.__name__)
        if not self.run(command, is_killed=self.random.random() < 0.3):
            self.note(f"{job.__name__} killed")
            self.run(command)

    def add_export(self):
        before, file = self.items(), self.folder / f"{self.curator.word()}.csv"
        if before:
            self.note("export added")
            morelli.export(self.collection, file)
            self.check_hidden(file.read_text("utf-8"))
            report = self.run(
                lambda dry_run: morelli.add(self.collection, file, embed=False, dry_run=dry_run)
            )
            assert (report.changes, self.items()) == ([], before)
            self.expected.undone = []

    def correct(self):
        if items := self.items():
            work = self.random.choice(sorted(items))
            self.note("correct", detail=items[work].id)
            self.expected.corrected[work] = self.curator.word(work)
            morelli.correct(self.collection, items[work].id, self.expected.corrected[work])
            texts, item_id = self.collection.texts, items[work].id
            version = text.version if (text := texts.get(item_id, "alt")) else None
            self.written[work] = f"On work {work}."
            texts.write(item_id, "alt", self.written[work], author="Ann", based_on=version)

    def remove(self):
        if items := self.items():
            work = self.random.choice(sorted(items))
            self.note("remove", detail=items[work].id)
            self.expected.remove(work)
            for other in (w for w in self.ids.keys() - items if self.ids[w] == items[work].id):
                self.expected.forget(other)  # what had its id may be an earlier state of it
            for table in self.curator.tables:
                table.rows.pop(work, None)
            command = partial(morelli.remove, self.collection, items[work].id)
            if not self.attempt(command, is_killed=self.random.random() < 0.3):
                self.note("remove killed")
                morelli.remove(self.collection, items[work].id)

    def columns(self, *, are_private):
        """By stored header: the free columns that give its values, with those."""
        headers, found = {}, {}
        for item in self.collection.items:
            cells = item.private if are_private else item.metadata
            headers |= {value: header for header, value in cells.items()}
        for (table, _), row in self.expected.listed.items():
            for name, value in row.items():
                if name.startswith("free ") and value in headers:
                    found.setdefault(headers[value], {})[value] = table, name
        return found

    def hide(self):
        if columns := self.columns(are_private=False):
            header = self.random.choice(sorted(columns))
            self.note("private", detail=header)
            self.private.update(columns[header].values())
            self.expected.secrets.update(columns[header])
            self.check_hidden(morelli.add(self.collection, private=[header], embed=False))

    def publish(self):
        if columns := self.columns(are_private=True):
            header = self.random.choice(sorted(columns))
            self.note("public", detail=header)
            morelli.add(self.collection, public=[header], embed=False)
            assert columns[header] == self.columns(are_private=False)[header]
            self.private.clear()  # the header may have been another column's too
            self.expected.secrets.clear()

    def look_everywhere(self):
        collection, secrets = self.collection, self.expected.secrets
        items = [item for item in collection.items if secrets & held(item)]
        if not items:
            return
        self.note("secrets looked for")
        item, place = self.random.choice(items), self.folder / self.curator.word()
        model = scripted(lambda *_: "It is red.", lambda *_: -1.0)
        morelli.ask(collection, item.id, "Who sold it?", model=model, mode="static")
        client = TestClient(create_app(collection, model=model), "http://localhost")
        pages = ["/", "/api/items", "/api/entities", f"/items/{item.id}", f"/api/items/{item.id}"]
        morelli.export(collection, place.with_suffix(".jsonl"))
        outputs = {
            "prompts": list(map(words, model.backend.written)),
            "pages": [client.get(page).raise_for_status().text for page in pages],
            "hits": list(morelli.search(collection, f"{min(secrets & held(item))} {item.title}")),
            "export": place.with_suffix(".jsonl").read_text("utf-8"),
        }
        self.check_hidden(outputs)
        self.counts.update(
            f"public values in {name}"
            for name, output in outputs.items()
            if words_in(output) & self.curator.owners.keys()
        )
        morelli.backup(collection, place)
        self.check_files(place)


def test_nothing_is_lost_and_nothing_leaks(tmp_path, art, monkeypatch):
    monkeypatch.setattr(writes, "RECORDS_PER_TRANSACTION", 2)
    monkeypatch.setattr(writes, "ITEMS_PER_TRANSACTION", 2)
    counts = Counter()
    for seed in SEEDS:
        days = Days(tmp_path / str(seed), seed, art, counts)
        try:
            days.live()
        except Exception as error:
            error.add_note("\n".join([f"Seed {seed}:", *days.steps]))
            raise
        finally:
            days.collection.close()
    assert NEEDED - counts.keys() == set()
