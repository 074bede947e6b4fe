import time

import pytest

import morelli
from morelli.knowledge.graph.rules import PROPER_NAME

MAKERS = (
    *("Hubert Robert", "Piero di Cosimo", "Claude Monet", "Martin Archer Shee", "Anthony van Dyck"),
    *("Jean-Baptiste-Camille Corot", "Théodore Rousseau", "Henri Rousseau", "Raphael", "Jan Steen"),
    *("El Greco", "Cornelis van Haarlem"),
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Robert Boyle met a painter. Robert built an air pump.", []),
        ("The painter was paid by Cosimo de' Medici. Cosimo was rich.", []),
        ("The painter was paid by Cosimo.", []),
        ("The town was ruled by Robert.", []),
        ("She was a painter of Greco-Roman ruins.", []),
        ("The painter Raphael Peale and Jan Steen the Younger never met.", []),
        ("The painter Rousseau had no money.", []),
        ("Camille Monet sat for a painter.", []),
        ("Hubert Robert went to Rome.\fThere Robert drew ruins.", ["Hubert Robert"] * 2),
        ("Hubert Robert went to Rome.\fRobert Boyle stayed. Robert was ill.", ["Hubert Robert"]),
        ("Henri Rousseau took tolls.\fRousseau's lion sleeps.", ["Henri Rousseau"] * 2),
        ("Cornelis van Haarlem was old.\fIt rains in Haarlem.", ["Cornelis van Haarlem"]),
        ("The Impressionist Monet was a painter of light.", ["Claude Monet"]),
        ("Camille Corot had many friends.", ["Jean-Baptiste-Camille Corot"]),
        ("The king sent for Van Dyck and Raphael.", ["Anthony van Dyck", "Raphael"]),
    ],
)
def test_a_short_name_counts_only_where_it_can_mean_no_other(collection, write, text, named):
    rows = "".join(f"{n},Work,{maker}\n" for n, maker in enumerate(MAKERS))
    write("t.csv", f"id,title,artist\n{rows}")
    sections = "".join(f"# Part {n}\n\n{part}\n\n" for n, part in enumerate(text.split("\f")))
    morelli.add(collection, write("notes.md", sections).parent, embed=False)
    passages = {passage.id for passage in collection.passages.of_document("notes.md")}
    assert len(passages) == text.count("\f") + 1
    found = [m.name for m in collection.graph.mentions() if m.passage in passages]
    assert sorted(name for name in found if name in MAKERS) == named


@pytest.mark.parametrize("run", ["a", "A", " ", "-", "a-", "of ", "Aa "])
def test_a_long_run_of_one_character_takes_no_time(run):
    started = time.process_time()
    PROPER_NAME.findall(f"by Aa{run * 50_000}!")
    assert time.process_time() - started < 0.5


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        ("The nurse Florence Nightingale went east.", False),
        ("They met Aunt Florence there.", False),
        ("The monk Florence of Worcester kept a chronicle.", False),
        ("Later Florence grew rich.", True),
        ("He lived in Renaissance Florence.", True),
        ("The Duke of Florence paid for Florence's walls.", True),
    ],
)
def test_a_name_of_one_word_is_not_found_inside_anothers(collection, write, text, is_named):
    write("Florence.txt", "Florence is a city on the Arno.")
    morelli.add(collection, write("notes.txt", f"{text} " * 2).parent, embed=False)
    passages = {passage.id for passage in collection.passages.of_document("notes.txt")}
    found = [m.name for m in collection.graph.mentions() if m.passage in passages]
    assert ("Florence" in found) == is_named
