import json
import re

import networkx
import pytest

import morelli
from morelli.errors import InputError
from morelli.models import Reply
from morelli.text.names import name_key
from tests.fakes import scripted, speckled, words

CATALOGUE = """id,title,artist
1,Untitled,"BRUEGEL, Pieter the Elder"
2,Untitled,Pieter Breughel the Elder (1525-1569)
3,Untitled,Formerly attributed to Pieter Brueghel the Younger
4,Feast,Frans Francken (1542-1616)
5,Dance,Frans Francken (1581-1642)
6,Head,Italian; Tuscany
7,Hand,"Unknown artist"
"""


def entities(collection, kind):
    return sorted(e.name for e in collection.graph.entities().values() if e.type == kind)


def snapshot(collection):
    relations = [(r.head, r.tail, r.kind, r.description) for r in collection.graph.relations()]
    return [(e.key, e.type, e.description) for e in collection.graph.entities().values()], relations


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Albrecht Dürer", "ALBRECHT DUERER", True),
        ("Anthony van Dyck", "Anthony van Dijk", True),
        ("St. Jerome", "Saint Jerome", True),
        ("Monet", "Manet", False),
        ("Philip II", "Philip III", False),
        ("FR-I", "FR-II", False),
    ],
)
def test_spellings_meet_and_namesakes_do_not(one, other, same):
    assert (name_key(one) == name_key(other)) is same


def test_records_give_artists_works_and_qualified_relations(collection, write):
    morelli.add(collection, write("t.csv", CATALOGUE))
    artists = [name_key(name) for name in entities(collection, "artist")]
    assert artists == [
        name_key(name)
        for name in ["Frans Francken"] * 2 + ["Pieter Bruegel Elder", "Pieter Bruegel Younger"]
    ]
    assert entities(collection, "work").count("Untitled") == 3
    assert [r.kind for r in collection.graph.relations(["work:3"])] == ["formerly attributed to"]


def test_documents_give_typed_entities_and_relations_with_their_sentence(collection, write):
    said = "Later in life Courbet became the leading voice of Realism in France."
    write("t.csv", "id,title,artist\n1,Rocks,Gustave Courbet\n")
    morelli.add(collection, write("Barbizon.txt", f"Barbizon is a city of painters. {said}").parent)
    assert entities(collection, "historical context") == ["Barbizon"]
    (relation,) = collection.graph.relations(["realism"])
    assert (relation.head, relation.description) == (name_key("Gustave Courbet"), said)
    assert collection.passages.get([relation.passage])[relation.passage].source == "Barbizon.txt"


def extractor(fail=lambda text: False):
    def write(prompt, decoding):
        if fail(words(prompt)):
            return Reply('{"entities": [', "cut-off")
        names = [*re.findall(r"Maker\d+|ZEBRA-17|Delft", words(prompt)), "Invented Person"]
        return json.dumps(
            {
                "entities": [{"name": name, "type": "artist"} for name in names],
                "relations": [{"head": names[0], "relation": "worked in", "tail": "Delft"}],
            }
        )

    return scripted(write, strong=True)


def test_extraction_resumes_and_equals_a_clean_build(collection, art, write, tmp_path):
    for n in range(10):
        folder = write(f"{n}.txt", f"We know that Maker{n} worked in Delft.").parent
    clean = morelli.Collection(tmp_path / "clean", art)
    for target in (collection, clean):
        morelli.add(target, folder)

    first = morelli.build_graph(collection, extractor(fail=lambda text: "Maker7" in text))
    assert (first.read, first.left, [s.source for s in first.skipped]) == (9, 1, ["7.txt"])
    again = extractor()
    assert morelli.build_graph(collection, again).read == len(again.backend.written) == 1
    morelli.build_graph(clean, extractor())
    assert snapshot(collection) == snapshot(clean)
    assert entities(collection, "artist") == ["Delft", *(f"Maker{n}" for n in range(10))]


def test_a_real_back_end_extracts_under_the_schema(collection, write, vlm):
    morelli.add(collection, write("a.txt", "We know that Jan Steen worked in Delft."))
    report = morelli.build_graph(collection, vlm)
    assert report.read + len(report.skipped) == 1
    assert {e.name for e in collection.graph.entities().values()} <= {"Jan Steen", "Delft"}


def test_a_removed_document_leaves_no_trace_but_shared_entities_stay(collection, write):
    write("a.txt", "The mark ZEBRA-17 was used in Delft.")
    morelli.add(collection, write("b.txt", "We know that Maker1 worked in Delft.").parent)
    morelli.build_graph(collection, extractor())
    model = scripted(lambda *_: "It is ZEBRA-17.")
    morelli.ask(
        collection, write("x.png", speckled("red")), "Which mark?", mode="static", model=model
    )
    assert b"ZEBRA" in (collection.text_cache / "replies.sqlite").read_bytes()

    morelli.remove(collection, "a.txt")
    assert entities(collection, "artist") == ["Delft", "Maker1"]
    assert [hit.source for hit in morelli.search(collection, "ZEBRA-17 in Delft")] == ["b.txt"]
    for file in filter(lambda path: path.is_file(), collection.path.rglob("*")):
        assert b"zebra" not in file.read_bytes().lower(), file


def test_export_then_import_keeps_entities_relations_and_passages(collection, write, tmp_path):
    morelli.add(collection, write("t.csv", CATALOGUE))
    exported = morelli.export_graph(collection, tmp_path / "g.graphml")
    other = morelli.Collection(tmp_path / "other")
    for _ in range(2):
        imported = morelli.import_graph(other, tmp_path / "g.graphml")
        assert (imported.entities, imported.relations) == (exported.entities, exported.relations)
    assert entities(other, "work") == entities(collection, "work")
    assert "formerly attributed to" in [relation.kind for relation in other.graph.relations()]
    morelli.remove(other, "g.graphml")
    assert other.graph.size() == (0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["lightrag_old", "lightrag_new"])
def test_lightrag_graphs_import(collection, shared, layout):
    file = shared / "graphs" / layout / "graph_chunk_entity_relation.graphml"
    report, source = morelli.import_graph(collection, file), networkx.read_graphml(file)
    # The only variants in these files differ in case, punctuation or "the".
    names = {n: tuple(w for w in re.findall(r"\w+", n.lower()) if w != "the") for n in source}
    pairs = {frozenset((names[head], names[tail])) for head, tail in source.edges}
    assert report.entities == len(set(names.values()))
    assert report.relations == sum(len(pair) == 2 for pair in pairs)
    for entity in collection.graph.entities().values():
        assert "<SEP>" not in entity.description
        assert not entity.name.startswith('"')
    assert bool(collection.passages.count("Marley was dead")) == (layout == "lightrag_new")


def test_a_file_that_is_not_graphml_is_refused(collection, write):
    with pytest.raises(InputError, match="cannot be read as GraphML"):
        morelli.import_graph(collection, write("g.graphml", "<html>"))
