import pytest

from morelli.answering.research.quoting import located, unsourced

TEXT = "It cost £1,850 (framed)[3] at the “Corvane” sale,\nin Zürich."


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("£1,850 (framed)", "£1,850 (framed)"),
        (
            '(framed) at the "corvane" sale, in Zurich.',
            "(framed)[3] at the “Corvane” sale,\nin Zürich.",
        ),
        ("$1,850", "1,850"),
        ("cost £1,85", None),
        ("It cost at the sale", None),
        ("", None),
    ],
)
def test_a_quote_is_given_in_its_sources_own_letters(quote, found):
    assert located(quote, TEXT) == found


@pytest.mark.parametrize(
    ("sentence", "source", "lacking"),
    [
        ("It cost 1850 pounds.", "£1,850", []),
        ("It cost £1,580.", "£1,850", ["1,580"]),
        ("It is 3.5 cm wide.", "35 cm, or 3 by 5", ["3.5"]),
        ("It broke into 23 pieces on 19 June.", "twenty-three, the nineteenth of June", []),
        ("It has 8 boards, and had 20.", "the eighth of twenty", []),
        ("It has 6 boards.", "sixteen boards", ["6"]),
        ("It was made in 1857–61.", "from 1857 to 1861", []),
        ("It was finished in 1861.", "1857–61", []),
        ("Later Dürer's widow sold it to Leek.", "Durer sold it to Lake", ["Leek"]),
        ("He said: “Nobody knows.” Yes.", "he said", []),
    ],
)
def test_names_and_numbers_must_stand_in_the_sources(sentence, source, lacking):
    assert unsourced(sentence, source) == lacking
