import pytest

import morelli

WORKS = """\
id,title,artist,date,medium
1967.2,"Morning, the Drove Road",Léonce Tavrier,1859,Oil on canvas
1923.1,Portrait of a Woman in Black,Joris Aelbrouck,1562,Oil on panel
1961.8,Banner of the Union,,1912,Silk
897,Landscape,Jean Cazin,1880,Oil on canvas
1650,Landscape,Hubert Robert,1770,Oil on canvas
NG 12,Virgin and Child,Carlo Dolci,1660,Oil on copper
"""


@pytest.fixture
def add(collection, write):
    """Adds one file, and gives the works of each of its paragraphs if it is a document."""

    def add(name, text, **options):
        morelli.add(collection, write(name, text), embed=False, **options)
        return [
            set(works)
            for passage in collection.passages.of_document(name)
            for works in passage.works_by_line or [()] * len(passage.text.split("\n"))
        ]

    add("works.csv", WORKS)
    return add
