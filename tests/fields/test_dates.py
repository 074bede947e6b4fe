import random
from datetime import date
from itertools import pairwise

import pytest

from morelli.fields import Years, periods_in, read_date, read_period

NOW = date.today().year

CELLS = {
    # One year, in a day's many forms.
    (1902, 1902): [
        *(
            "1902",
            "1902.0",
            "1902/05/14-16",
            "1902/14/05",
            "Paris 1902",
            "May 1902, Auvers-sur-Oise",
            "Meiji 35/1902",
            "[1902]",
            "1902-05-14",
            "1902/05/14",
            "1902/5/4",
            "1902.05.14",
        ),
        *("1902. 05. 14.", "14.05.1902", "5/14/1902", "05/1902", "19020514", "1902-00-00"),
        *(
            "1902-05-14T00:00:00Z",
            "1902年5月14日",
            "１９０２年",
            "一九〇二年",
            "明治35年",
            "Meiji 35",
        ),
        *("Barcelona, March 27, 1902", "27 March 1902", "le 3 février 1902", "3. März 1902"),
        *("Paris, June-July 1902", "March 27-29, 1902", "summer 1902", "early 1902", "1902 r."),
        *("1902, cast 1925", "modeled 1902, cast by Lind 1925", "1902 (printed later)"),
        *("designed 1902 printed 1960", "1902, restored (1950)", "published 1902", "AD 1902"),
        *("20th century (1902)", "Meiji period (1868–1912), 1902", "明治三十五年(1902)", "1902-01"),
    ],
    (1870, 1875): [
        *("1870–75", "1870/75", "1870-5", "1870 - 1875", "between 1870 and 1875", "1870 or 1875"),
        *("von 1870 bis 1875", "entre 1870 et 1875", "dal 1870 al 1875", "de 1870 à 1875"),
        *("1870年から1875年まで", "1870〜1875", "1870, reworked 1875", "1870/01/02-1875/11/12"),
        *("after 1869, before 1876", "after 1869 - before 1876", "1870–1875, digitised [2000s]"),
    ],
    (1899, 1902): ["1899-02", "1899–1902"],
    (1880, 1889): [
        *("1880s", "1880's", "the 1880s", "1880-luku", "1880-luvulla", "1880-tallet", "1880-talet"),
        *(
            "1880-tal",
            "1880'erne",
            "1880-årene",
            "1880年代",
            "1880er Jahre",
            "1880er-Jahre",
            "188-",
        ),
        *("années 1880", "anni 1880", "jaren 1880", "década de 1880", "1880-as évek", "188X"),
        *("1880-е годы", "lata 1880"),
    ],
    (1890, 1909): ["1890s–1900s"],
    (1920, 1939): ["1920s-30s"],
    (2000, 2009): ["2000s", "2000-talet", "2000年代"],
    (2000, NOW): ["21st century", "2000–2090"],
    (1600, 1699): [
        *(
            "17th century",
            "17th c.",
            "C17th",
            "seventeenth-century",
            "1600s",
            "XVIIe siècle",
            "16--",
        ),
        *("XVIIe s.", "17. Jh.", "17de eeuw", "siglo XVII", "s. XVII", "sec. XVII", "Seicento"),
        *(
            "1600-tallet",
            "1600-luku",
            "XVII w.",
            "17. století",
            "17世紀",
            "十七世紀",
            "江戸時代 17世紀",
        ),
    ],
    (1600, 1633): ["early 17th century", "1600-luvun alku", "början av 1600-talet", "17世紀初頭"],
    (1750, 1799): [
        *("2. Hälfte 18. Jh.", "second half of the 18th century", "2e moitié du XVIIIe siècle"),
        *(
            "sec. XVIII, seconda metà",
            "segunda mitad del siglo XVIII",
            "18世紀後半",
            "2 poł. XVIII w.",
        ),
    ],
    (1775, 1799): ["last quarter of the 18th century", "4e quart 18e siècle"],
    (1466, 1533): ["late 15th–early 16th century", "fin XVe - début XVIe siècle"],
    (1833, 1899): ["mid-to-late 19th century", "mid-late 1800s"],
    (1700, 1899): ["18./19. Jh.", "siglos XVIII-XIX", "18th or 19th century"],
    # Before Christ.
    (-450, -450): [
        *(
            "-450",
            "450BCE",
            "450a.C.",
            "450 B.C.",
            "BC 450",
            "450 v.Chr.",
            "450 av. J.-C.",
            "450 a.C.",
        ),
        *("450 f.Kr.", "450 eKr.", "450 p.n.e.", "紀元前450年", "-0450-01-01", "−450"),
    ],
    (450, 450): ["450 e.Kr.", "450AD", "450 n. Chr.", "450 d.C."],
    (-530, -520): [
        *("530BC-520BC", "530–520 B.C.", "-530 - -520", "-530--520", "-530/-520", "−530 to −520"),
        *("前530-520年", "530-520 v. Chr.", "Dynasty 26, 530–520 BCE", "-530 -520"),
    ],
    (-30, 14): ["30 BC–AD 14", "30BC-14AD", "-30 - 14"],
    (-500, -401): ["5th century BCE", "Ve siècle av. J.-C.", "紀元前5世紀"],
    (-500, -301): ["5th–4th century BC"],
    (-3000, -2001): ["3rd millennium BC"],
    (-10000, -8000): ["10,000–8,000 BC"],
    # Beside another era.
    (1611, 1611): [
        *(
            "A.H. 1020/A.D. 1611",
            "AH 1020 (1611)",
            "1611 (1020)",
            "5371 (1611)",
            "AH 1020 = AD 1611",
            "1611 (1020 AH)",
            "1611 CE / 1020 AH",
            "1020/1611",
        ),
        *("1020 H./1611", "dated AH 1020; 1611", "Samvat 1668 (1611)", "慶長16年(1611)"),
        *("Keichō 16 (1611)", "AD 1611 AH 1020"),
    ],
    (1611, 1612): ["AH 1020/1611–12", "1020–21 AH/1611–12 AD"],
    # Open.
    (1651, None): [
        "after 1650",
        "post-1650",
        "nach 1650",
        "1650 après",
        "1650 jälkeen",
        "1650 (after)",
    ],
    (1650, None): [
        *("1650 or later", "1650, or later", "1650 or shortly after", "1650-", "1650–present"),
        *("not before 1650", "ab 1650", "1650年以降", "1650/.."),
    ],
    (None, 1649): ["before 1650", "avant 1650", "vor 1650", "antes de 1650", "före 1650"],
    (None, 1650): ["by 1650", "1650 or earlier", "bis 1650", "– 1650", "../1650"],
}


@pytest.mark.slow
@pytest.mark.parametrize(("cell", "ends"), [(c, ends) for ends, own in CELLS.items() for c in own])
def test_a_cell_gives_these_years(cell, ends):
    assert read_date(cell) == Years(*ends)


@pytest.mark.parametrize(
    "cell",
    [
        "c. 1650",
        "ca.1650",
        "c1650",
        "1650?",
        "1650 (?)",
        "um 1650",
        "1650 (vers)",
        "1650年頃",
        "h. 1650",
    ],
)
def test_a_date_keeps_its_doubt(cell):
    assert read_date(cell) == Years(1650, 1650, about=True)


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "n.d.",
            "0",
            "9999",
            "2500",
            "10000 BP",
            "AH 950",
            "950 (AH)",
            "Saka 1700",
            "Kollam 1000",
        ),
        *("1880-ndad", "1650 ei varem", "Roman copy of a bronze of 450 BC", "acquired 1950"),
        *(
            "the 60s",
            "14/5/02",
            "14-16.05.1902",
            "530-520",
            "1880s BP",
            "天保3年",
            "18th Dynasty",
            "1650, sau ulterior",
        ),
    ],
)
def test_a_cell_that_is_not_wholly_understood_gives_none(cell):
    assert read_date(cell) is None


@pytest.mark.parametrize(
    ("made", "period", "verdict"),
    [
        ("1650", "before 1700", True),
        ("1700", "before 1700", False),
        ("1690–1710", "before 1700", None),
        ("after 1650", "before 1700", None),
        ("after 1650", "1670..1700", None),
        ("after 1650", "after 1650", True),
        ("after 1650", "..1600", False),
        ("after 1650", "2150..2190", False),
        ("before 1650", "..1600", None),
        ("before 1650", "before 1650", True),
        ("1653", "c. 1650", True),
    ],
)
def test_a_date_lies_in_a_period_wholly_or_in_part(made, period, verdict):
    assert read_date(made).lies_in(read_period(period)) is verdict


@pytest.mark.parametrize(
    ("value", "ends"),
    [
        ("1880..1889", (1880, 1889)),
        ("..1500", (None, 1500)),
        ("-500..-400", (-500, -400)),
        ("5..50", (5, 50)),
        ("1880s..", (1880, None)),
        ("2050..2090", (2050, 2090)),
        (">1850", (1851, None)),
        ("<=1850", (None, 1850)),
        ("1850-", (1850, None)),
        ("1890..1880", None),
        ("..", None),
        ("soon", None),
    ],
)
def test_a_filter_names_a_period(value, ends):
    assert read_period(value) == (ends and Years(*ends))


@pytest.mark.parametrize(
    ("marked", "periods"),
    [
        ("Was it painted [prior to 1700]?", [(None, 1699)]),
        ("Was it finished [by 1700]?", [(None, 1700)]),
        ("Does it [predate 1700]?", [(None, 1699)]),
        ("made [no later than the 1880s]", [(None, 1889)]),
        ("Renoir, [since 1700]", [(1700, None)]),
        ("[until 1700], by Monet", [(None, 1700)]),
        ("from [1888 onwards]", [(1888, None)]),
        ("from [1888 on]?", [(1888, None)]),
        ("from [1888] on canvas", [(1888, 1888)]),
        ("from [1880 to 1890]", [(1880, 1890)]),
        ("[between 1880 and 1890]", [(1880, 1890)]),
        ("[after 1880] and [before 1890]", [(1881, None), (None, 1889)]),
        ("[before 1600] or [after 1900]", [(None, 1599), (1901, None)]),
        ("in [1880] or [1890]", [(1880, 1880), (1890, 1890)]),
        ("in [1900 or later] and signed", [(1900, None)]),
        ("in [1880] and after Monet died", [(1880, 1880)]),
        ("the [early 1880s]", [(1880, 1883)]),
        ("[early 17th century] portraits", [(1600, 1633)]),
        ("by [17th-century] painters", [(1600, 1699)]),
        ("the [17th and 18th centuries]", [(1600, 1799)]),
        ("the [15th] and [18th centuries]", [(1400, 1499), (1700, 1799)]),
        ("the [first half of the twentieth century]", [(1900, 1950)]),
        ("date [>1850]", [(1851, None)]),
        ("date [1850-]", [(1850, None)]),
        ("in [1850] - a good year", [(1850, 1850)]),
        ("[pre-1900] works of the [Quattrocento]", [(None, 1899), (1400, 1499)]),
        ("[before 500 BC]", [(None, -501)]),
        ("Cézanne in May [1890]", [(1890, 1890)]),
        ("in [1880] and 200 cm wide", [(1880, 1880)]),
        ("between 1000 and 2000 mm, no. 1505, 1933.1157, $1500, SK-A-1505, AH 1020", []),
        ("the second of 300 works", []),
    ],
)
def test_running_text_names_periods_in_these_words(marked, periods):
    text = marked.replace("[", "").replace("]", "")
    found = periods_in(text)
    for mention in reversed(found):
        text = f"{text[: mention.start]}[{text[mention.start : mention.end]}]{text[mention.end :]}"
    assert (text, [mention.years for mention in found]) == (marked, [Years(*p) for p in periods])


@pytest.mark.slow
def test_no_text_makes_a_reader_fail_or_run_backwards():
    pieces = [
        *"()-–/,.?<>=& ",
        "..",
        " ",
        " ",
        " ",
        "1650",
        "1880s",
        "17th",
        "5",
        "0",
        "99999999999",
    ]
    pieces += [
        "BC",
        "AD",
        "AH",
        "century",
        "c.",
        "early",
        "half",
        "last",
        "third",
        "or",
        "to",
        "by",
    ]
    pieces += [
        "before",
        "later",
        "between",
        "on",
        "cm",
        "May",
        "cast",
        "period",
        "十",
        "年",
        "明治",
        "٣",
    ]
    draw = random.Random(0)
    for _ in range(20_000):
        text = draw.choice(("", " ")).join(draw.choices(pieces, k=draw.randint(1, 7)))
        mentions = periods_in(text)
        assert all(one.end <= other.start for one, other in pairwise(mentions)), text
        for years in (read_date(text), read_period(text), *(one.years for one in mentions)):
            assert years is None or (years.low <= years.high and years.year is not None), text
