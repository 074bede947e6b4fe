import numpy as np
import pytest
from PIL import Image, ImageDraw

from morelli.images.symmetries import TURNS, close_up, ring_spectrum, turned


@pytest.mark.parametrize("turn", TURNS)
def test_no_symmetry_changes_a_close_up_or_the_rings(turn):
    canvas = ImageDraw.Draw(image := Image.new("RGB", (150, 150)))
    canvas.ellipse((55, 60, 70, 72), "white")
    canvas.ellipse((85, 82, 92, 88), "grey")
    canvas.ellipse((76, 66, 80, 70), "grey")
    views = [
        np.asarray(close_up(i, ["mirror", "rotate"]), float) for i in (image, turned(image, turn))
    ]
    assert np.abs(views[0] - views[1]).mean() < 0.5
    assert (views[0] > 0).mean() > 3 * (np.asarray(image) > 0).mean()
    assert ring_spectrum(turned(image, turn)) == pytest.approx(ring_spectrum(image), abs=1e-6)
    assert ring_spectrum(image)[:, 1:].max() > 100
