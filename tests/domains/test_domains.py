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


def test_a_file_extends_a_built_in_domain_or_another_file_which_may_then_go(write):
    parent = write("lofar.toml", 'name = "lofar"\nextends = "radio"\n[fits]\nclip_sigma = 5 # "é"')
    file = write("deep.toml", "extends = 'lofar.toml'\nname = 'deep'\n[classes]\nbent = 'a U'")
    source, radio = domain_source(file), load_domain("radio")
    parent.unlink()
    deep = load_domain(source)
    assert (deep.name, deep.fits.clip_sigma, deep.prompts) == ("deep", 5, radio.prompts)
    assert deep.fits.field_arcsec == radio.fits.field_arcsec
    assert list(deep.classes) == [*radio.classes, "bent"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "x"\nsubjekt = "y"', r"subjekt: no such key here. Is it subject\?$"),
        ('name = "x"\nextend = "art"', r"Is it extends\?$"),
        ('name = "x"\nextends = "arts"', "it extends 'arts'. Give art, general, radio or"),
        ('name = "x"\nextends = "d.toml"', "leads back to it"),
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
