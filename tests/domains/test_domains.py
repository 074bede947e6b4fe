import pytest

from morelli.domains import BUILT_IN, domain_source, fill, load_domain
from morelli.errors import InputError


def test_the_built_in_domains_load():
    assert [load_domain(name).name for name in BUILT_IN] == ["art", "general", "radio"]


def test_a_users_file_takes_the_rest_from_general(write):
    file = write("d.toml", 'name = "slides"\nsubject = "slide"\n[encoders]\nimage = "mine"')
    domain = load_domain(domain_source(file))
    assert (domain.subject, domain.encoders.image) == ("slide", "mine")
    assert domain.encoders.text == load_domain("general").encoders.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "x"\nsubjekt = "y"', r"subjekt: no such key here. Is it subject\?$"),
        ("name = ", "not a TOML file"),
        ("", "name: give one"),
        ('name = "x"\nsymmetries = "rotate"', r"give a \[list\]"),
        ('name = "x"\n[ask.record]\nfields = []', r"as \[\[ask.record\]\]"),
        ('name = "x"\n[classes]\nsymmetries = []', "belongs above"),
    ],
)
def test_a_faulty_file_is_refused_by_its_fault(write, text, message):
    with pytest.raises(InputError, match=message):
        domain_source(write("d.toml", text))


def test_classes_are_described_however_the_user_spells_them():
    radio = load_domain("radio")
    assert radio.describe("frii") == radio.describe("FR II") != radio.describe("FRI")


def test_braces_in_prompts_and_values_stay():
    assert fill('{a} {"b": 1} {c}', a="{c}") == '{c} {"b": 1} {c}'
