import random
from datetime import date

import pytest

from morelli.fields import Vocabulary, Years, understand


@pytest.mark.parametrize(
    "header",
    [
        "Title,Artist Display Name,Object Date,Medium,Object Number",
        "title,attribution,displaydate,medium,accessionnum",
        "Dublin Core:Title,Dublin Core:Creator,Dublin Core:Date,dcterms:medium,dc:identifier",
        "dc.title[en],dc.contributor.author,dc.date.created,dc.format.medium,Inv. No.",
        "tms_title,tms_maker,tms_date,tms_medium,tms_accession",
        "TitMainTitle,CreCreator,CreDateCreated,PhyMedium,TitAccessionNo",
        "Titre,Auteur,Millésime de création,Matériaux-techniques,Numéro d'inventaire",
        "Titel,Künstler*in,Datierung,Material / Technik,Inventarnummer",
        "Title of work,Name of artist,Date of creation,Materials and techniques,Accession no.",
        "titreoeuvre,nomauteur,anneecreation,materiauxtechniques,numeroinventaire",
        "WERKTITEL,KUNSTLERNAME,HERSTELLUNGSJAHR,MATERIALTECHNIK,INVENTARNR",
        "titulo,autor,fechadecreacion,tecnica,numeroinventario",
        "titolo,nomeautore,annoesecuzione,materiatecnica,inventario",
        "titel,kunstenaar,jaarvanvervaardiging,materiaal,objectnummer",
        "作品名,作者名,制作年,技法・材質,inventory",
    ],
)
def test_columns_are_known_however_they_are_dressed(header):
    values = ["Mill", "Voss, Mara", "1904", "oil", "7.1"]
    others = {"Date acquired": "1977", "Artist ID": "12", "Donor name": "Bo Kerr"}
    record = dict(zip(header.split(","), values, strict=True)) | others
    fields = understand(record, {}, Vocabulary())
    assert (fields.title, [maker.name for maker in fields.makers]) == ("Mill", ["Mara Voss"])
    assert (fields.years, fields.medium, fields.accession) == (Years(1904, 1904), "oil", "7.1")


@pytest.mark.parametrize(
    "record",
    [
        {"Artist": "Ana Lind", "Artist 2": "Bo Kerr", "Qualifier": "copy", "Qualifier 2": "after"},
        {"people.name": "Ana Lind; Bo Kerr", "people.prefix": "; After"},
        {"x.person_name": "Ana Lind; Bo Kerr; Cy Moss", "x.role_name": "Artist; after; Donor"},
    ],
)
def test_makers_in_several_columns_keep_their_own_qualifiers(record):
    makers = understand(record, {}, Vocabulary()).makers
    assert [maker.name for maker in makers] == ["Ana Lind", "Bo Kerr"]
    assert (makers[1].qualifier, makers[0].qualifier == "after") == ("after", False)


@pytest.mark.parametrize(
    "header",
    ["first,last", "prenom_auteur,nom_auteur", "Nombre,Apellidos", "artistfirst,artistlast"],
)
def test_a_name_in_two_columns_is_one_maker(header):
    record = dict(zip(header.split(","), ("Mara", "Voss"), strict=True))
    assert [maker.name for maker in understand(record, {}, Vocabulary()).makers] == ["Mara Voss"]
    assert not understand({"first": "1890", "last": "1895"}, {}, Vocabulary()).makers


@pytest.mark.parametrize("other", ["label.date", "labelDate", "text.year", "PubDate", "enddate"])
def test_the_date_of_something_else_does_not_date_the_work(other):
    assert understand({other: "2018"}, {}, Vocabulary()).date is None
    record = {other: "2018", "date": "2018-05-01", "dating.presentingDate": "c. 1590 - c. 1596"}
    assert understand(record, {}, Vocabulary()).years == Years(1590, 1596, about=True)


@pytest.mark.parametrize(
    ("record", "stated"),
    [
        ({"artist": "Daniel Chester French (American, born Germany, 1850–1931)"}, ("American",)),
        ({"artist": "Ana Lind\nSwedish-born Dutch, 1900–1980"}, ("Dutch",)),
        ({"artist": "Ana Lind (Danish); Bo Kerr (French), publisher"}, ("Danish",)),
        ({"artist": "Ana Lind (Bolognese, 1552–1614)"}, ("Bolognese", "Italian")),
        ({"artist": "Scottish, 18th century"}, ("Scottish", "British")),
        ({"artist": "Italian; Tuscany"}, ("Italian",)),
        (
            {"artist": "Ana Lind", "artist bio": "German-American, 1900-1980"},
            ("German", "American"),
        ),
        ({"auteur": "Ana Lind", "nationalité": "française"}, ("French",)),
        ({"artist": "Ana Lind", "title": "A French Town"}, ()),
    ],
)
def test_nationalities_are_those_that_the_record_states(record, stated):
    assert understand(record, {}, Vocabulary()).nationalities == stated


def test_a_given_column_outranks_the_names_and_may_be_none():
    record = {"Author": "Bo Kerr", "Hand": "Mara Voss", "Date": "2001"}
    fields = understand(record, {"maker": "Hand", "date": ""}, Vocabulary())
    assert ([maker.name for maker in fields.makers], fields.years) == (["Mara Voss"], None)


def test_a_cataloguers_own_span_is_taken_unless_it_contradicts_the_date():
    record = {"date": "ca. 1700", "date_start": "1695", "date_end": "1705"}
    assert understand(record, {}, Vocabulary()).years == Years(1695, 1705, about=True)
    assert understand(record | {"date": "1800"}, {}, Vocabulary()).years == Years(1800, 1800)


def test_a_stated_span_ends_no_later_than_now():
    years = understand({"date_start": "2000", "date_end": "2099"}, {}, Vocabulary()).years
    assert years == Years(2000, date.today().year)


@pytest.mark.slow
def test_no_text_makes_it_fail():
    pieces = [*"(),;|?&/-–.:'\n", " ", " ", "after", "Jr.", "and", "1650", "B.C.", "3rd", "century"]
    pieces += ["VOSS", "Mara", "van", "workshop of", "x", "cm", "1/0", "Inc.", "Dutch", "²", "٣"]
    pieces += [
        "AH",
        "1020",
        "s",
        "年",
        "十",
        "half",
        "'",
        "½",
        "H",
        "frame",
        "in",
        "OM",
        "..",
        "to",
    ]
    draw, dates = random.Random(0), []
    for _ in range(3000):
        columns = ("artist", "role", "prefix", "artist bio", "date", "dimensions", "height")
        record = {name: "".join(draw.choices(pieces, k=draw.randint(1, 9))) for name in columns}
        fields = understand(record, {}, Vocabulary())
        assert all(maker.name.strip() for maker in fields.makers)
        dates += [fields.years] if fields.years else []
    assert len(dates) > 10
    assert all(years.low <= years.high for years in dates)
