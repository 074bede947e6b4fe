"""Public-domain geometric paintings, redrawn from their approximate proportions."""

from dataclasses import dataclass

from PIL import Image, ImageDraw

SIDE = 384  # px
OVERSAMPLING = 3
WHITE, BLACK, RED = "#ece7da", "#161514", "#c5281c"
MALEVICH = "Kazimir Malevich (1879–1935)"

Points = list[tuple[float, float]]  # fractions of the side, from the top left


@dataclass(frozen=True)
class Painting:
    """A record, and the shapes that its picture is drawn from."""

    id: str
    record: dict[str, str]
    shapes: list[tuple[str, Points]]  # a colour, and a polygon or the two corners around a disc

    def draw(self) -> Image.Image:
        side = SIDE * OVERSAMPLING
        image = Image.new("RGB", (side, side), WHITE)
        canvas = ImageDraw.Draw(image)
        for colour, points in self.shapes:
            shape = canvas.ellipse if len(points) == 2 else canvas.polygon
            shape([(x * side, y * side) for x, y in points], fill=colour)
        return image.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


def _record(title: str, artist: str, date: str, description: str) -> dict[str, str]:
    return {
        "title": title,
        "artist": artist,
        "date": date,
        "medium": "Oil on canvas",
        "description": description,
        "picture": "Redrawn for Morelli's sample",
    }


def _tilted_square(scale: float) -> Points:
    corners = ((1, 2 / 3), (2 / 3, 1), (1 / 3, 2 / 3), (2 / 3, 1 / 3))
    return [(x * scale, y * scale) for x, y in corners]


PAINTINGS = [
    Painting(
        "black-square",
        _record(
            "Black Square",
            MALEVICH,
            "1915",
            "A black square sits on a white ground, its sides not quite parallel to the edges. "
            "Malevich first showed it in Petrograd in December 1915, at the exhibition called "
            "0,10, where it hung high across a corner of the room. "
            "The black paint has since cracked, showing the colours of an earlier picture beneath.",
        ),
        [(BLACK, [(0.135, 0.14), (0.865, 0.132), (0.87, 0.865), (0.132, 0.868)])],
    ),
    Painting(
        "red-square",
        _record(
            "Red Square",
            MALEVICH,
            "1915",
            "The red shape is not a true square, since its top right corner is pulled outwards. "
            "Malevich also called the picture Painterly Realism of a Peasant Woman in Two "
            "Dimensions.",
        ),
        [(RED, [(0.13, 0.16), (0.89, 0.11), (0.86, 0.87), (0.13, 0.87)])],
    ),
    Painting(
        "black-circle",
        _record(
            "Black Circle",
            MALEVICH,
            "c. 1923",
            "A black disc floats towards the top right corner of a white square. "
            "It was made as one of a set of three, with a black square and a black cross.",
        ),
        [(BLACK, [(0.25, 0.04), (0.96, 0.75)])],
    ),
    Painting(
        "arithmetic-composition",
        _record(
            "Arithmetic Composition",
            "Theo van Doesburg (1883–1931)",
            "1929–30",
            "Four black squares, each standing on a corner, advance along the diagonal. "
            "Each square has sides twice as long as those of the one before it.",
        ),
        [("#d9d6cc", [(0, 0), (0.5, 0), (0.5, 0.5), (0, 0.5)])]
        + [(BLACK, _tilted_square(scale)) for scale in (1, 1 / 2, 1 / 4, 1 / 8)],
    ),
]
