"""Columns whose names differ only by a sign, such as a currency's."""

import pytest

import morelli


def test_a_sign_tells_two_columns_apart_and_case_does_not(collection, write):
    file = write("t.csv", "id,Value (£),Value ($),Valuation\n1,10,13,high\n")
    morelli.add(collection, file, private=["Value (£)", "valuation"], embed=False)
    item = collection.items["1"]
    assert (item.metadata, set(item.private)) == ({"Value ($)": "13"}, {"Value (£)", "Valuation"})


@pytest.mark.parametrize("hidden", [["value"], ["Value (£)", "Value ($)"]])
@pytest.mark.parametrize("opened", ["Value", "Value (£)", "Value ($)"])
def test_opening_a_column_opens_none_with_other_signs(collection, write, hidden, opened):
    cells = {"Value": "7", "Value (£)": "10", "Value ($)": "13"}
    file = write("t.csv", f"id,{','.join(cells)}\n1,{','.join(cells.values())}\n")
    morelli.add(collection, file, private=hidden, embed=False)
    morelli.add(collection, public=[opened.lower()], embed=False)
    morelli.add(collection, file, embed=False)
    assert collection.items["1"].metadata == {opened: cells[opened]}
    morelli.add(collection, public=list(cells.keys() - {opened}), embed=False)
    assert (collection.items["1"].metadata, collection.items.private_columns()) == (cells, [])


def test_a_filter_never_takes_a_column_with_other_signs(collection, write):
    morelli.add(collection, write("t.csv", "id,Value (£),Value ($)\n1,10,13\n"), embed=False)
    assert [hit.item for hit in morelli.search(collection, where=["value ($)=13"])] == ["1"]
    for name, words in [("value", "could be the column"), ("Value (€)", "no field")]:
        with pytest.raises(morelli.MorelliError, match=words):
            morelli.search(collection, where=[f"{name}=10"])
