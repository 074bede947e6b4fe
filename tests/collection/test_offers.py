import morelli
from morelli.collection.query import offers, table
from morelli.collection.query.offers import offered_fields, offered_values
from morelli.collection.query.table import QueryTable


def test_a_rare_value_is_offered_among_more_than_are_kept(collection, write, monkeypatch):
    for module in (offers, table):
        monkeypatch.setattr(module, "MOST_VALUES", 4)
    rows = "".join(f"{n},Work,Shelf {n // 2}\n" for n in range(20))
    morelli.add(collection, write("t.csv", f"id,title,place\n{rows}x,Work,Attic\n"), embed=False)
    assert offered_values(QueryTable.of(collection), "place", "att", 5) == {"Attic": 1}


def test_a_position_is_offered_in_words_until_it_is_private(collection, write):
    file = write("t.csv", "id,title,RA,DEC\na,One,150.25,2.5\n")
    morelli.add(collection, file, embed=False)
    assert offered_fields(QueryTable.of(collection))["ra"] == "right ascension (deg)"
    assert offered_values(QueryTable.of(collection), "ra", "", 5) == {"150.25": 1}
    morelli.add(collection, file, private=["RA", "DEC"], embed=False)
    assert offered_fields(QueryTable.of(collection)).keys().isdisjoint({"ra", "dec", "RA", "DEC"})
    assert offered_values(QueryTable.of(collection), "ra", "", 5) == {}
