"""A value is planted, made private, and looked for wherever it could come out."""

import json

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli.collection import Item
from morelli.curation.add import writes
from morelli.errors import CollectionError
from morelli.ingest import spool
from morelli.web import create_app
from tests.fakes import scripted, speckled, words

SECRETS = ("quux", "123.456", "-7.891")
TABLE = (
    "id,image,title,donor,artist,comment,label,RAJ2000,DEJ2000\n"
    "1,1.png,Mill,Ann Quux,Bo Quux,It was sold by Quux for a great deal.,quux a,123.456,-7.891\n"
    "2,2.png,Sea,Ann Quux,Bo Quux,,quux b,123.456,-7.891\n"
    "3,3.png,Hut,,,,quux a,,\n4,4.png,Barn,,,,quux b,,\n"
)
PRIVATE = ["donor", "artist", "comment", "label", "RAJ2000", "DEJ2000", "Quince.txt"]


def everything_that_comes_out(collection, command, client, folder):
    prompts = []
    model = scripted(
        lambda prompt, *_: prompts.append(words(prompt)) or "It is red.", lambda *_: -1.0
    )
    texts = [
        morelli.ask(collection, "1", "Who sold it?", model=model, mode=mode).to_dict()
        for mode in ("a-mar", "static")
    ]
    texts += [morelli.explain(collection, "1", model=model).to_dict(), prompts]
    texts += [morelli.search(collection, text) for text in ("sold", "Ann", "Mill", "quince")]
    texts += [collection.graph.entities(), collection.graph.relations()]
    for line in (["show", "1"], ["show", "1", "--json"], ["info"], ["runs"], ["classes"]):
        texts.append(command(line[0], collection.path, *line[1:])[1:])
    texts += [collection.runs.results(run.id) for run in collection.runs.all()]
    for name in ("out.csv", "out.vot"):
        morelli.export(collection, folder / name)
        texts.append((folder / name).read_text("utf-8"))
    morelli.export_graph(collection, folder / "out.graphml")
    texts += [(folder / name).read_text("utf-8") for name in ("out.graphml", "out.chunks.json")]
    pages = ("/", "/items/1", "/api/items", "/api/items/1", "/api/entities", "/api/collection")
    texts += [client.get(page).text for page in (*pages, "/api/search?q=sold", "/api/runs")]
    return json.dumps(texts, default=repr).lower()


@pytest.mark.slow
def test_what_is_made_private_comes_out_nowhere(collection, write, command, tmp_path, caplog):
    for n in range(1, 5):
        write(f"{n}.png", speckled("red" if n % 2 else "blue", n))
    write("Quince.txt", "Quince is a dealer who sold the Mill for old Quux in secret.")
    files = write("t.csv", TABLE).parent
    morelli.add(collection, files)
    morelli.Classifier("vote").fit(collection).classify(write("../new.png", speckled("red", 5)))
    answer = morelli.ask(collection, "1", "Who?", model=scripted(lambda *_: "Quux."), mode="static")
    collection.answers.keep("1", answer.to_dict())
    app = create_app(collection, model=scripted(lambda *_: "It is red."))
    with TestClient(app, base_url="http://localhost") as client:
        before = everything_that_comes_out(collection, command, client, tmp_path)
        assert all(secret in before for secret in SECRETS)
        rehearsal = morelli.add(collection.path, private=PRIVATE, dry_run=True)
        assert (rehearsal.forgotten, len(collection.runs.all())) == ({"answers": 1, "runs": 1}, 1)
        assert "withholds 1 kept answer" in caplog.text
        morelli.add(collection.path, private=PRIVATE)  # by another program, while the server runs
        for again in (lambda: None, lambda: morelli.add(collection, files)):
            again()
            after = everything_that_comes_out(collection, command, client, tmp_path)
            assert [secret for secret in SECRETS if secret in after] == []
    assert collection.items["1"].private["RAJ2000"] == "123.456"


def test_a_column_made_private_during_another_add_is_so_in_every_row(
    collection, write, monkeypatch
):
    monkeypatch.setattr(writes, "RECORDS_PER_TRANSACTION", 10)
    flush = writes.Ledger.transaction
    turns = iter(range(100))

    def interrupted(ledger):
        if next(turns) == 2:
            morelli.add(collection.path, private=["price"], embed=False)
        return flush(ledger)

    monkeypatch.setattr(writes.Ledger, "transaction", interrupted)
    rows = "".join(f"{n},Work {n},9{n}\n" for n in range(30))
    morelli.add(collection, write("t.csv", f"id,title,price\n{rows}"), embed=False)
    assert [(list(i.metadata), list(i.private)) for i in collection.items] == [
        (["title"], ["price"])
    ] * 30
    with pytest.raises(CollectionError, match="private value in the open"):
        collection.items.put(Item("x", metadata={"price": "1"}), [])


def test_a_spooled_table_loads_as_a_short_one_does(collection, write, monkeypatch):
    monkeypatch.setattr(spool, "HELD", 4)
    rows = "".join(f"{n},Work {n}\n" for n in (*range(10), 1))
    write("1.png", speckled("red")), write("labels.csv", "id,label\n2,cat\n")
    report = morelli.add(collection, write("a.csv", f"id,title\n{rows}").parent, embed=False)
    assert (report.added, len(report.skipped), collection.items["2"].label) == (10, 1, "cat")
    assert (collection.items["1"].title, len(collection.items["1"].views)) == ("Work 1", 1)


def test_a_dry_run_that_makes_a_column_private_reports_as_the_real_one(collection, write):
    morelli.add(collection, write("t.csv", "id,title,price\n1,Mill,900\n"), embed=False)
    edited = write("t.csv", "id,title,price\n1,The Mill,900\n")
    planned, made = (
        morelli.add(collection, edited, private=["price"], embed=False, dry_run=is_dry).changes
        for is_dry in (True, False)
    )
    assert planned == made
    assert made[-1].values == {"title": ("Mill", "The Mill")}
