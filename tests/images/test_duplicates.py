"""Telling a copy from a picture that only looks like it."""

import numpy as np
from PIL import Image

from morelli.images.duplicates import agree_in_detail, thumbprint


def test_two_small_sources_that_share_a_thumbprint_are_no_copies():
    def source(rows, columns):
        levels = np.zeros((144, 144), np.uint8)
        levels[72 : 72 + rows, 72 : 72 + columns] = 255
        return Image.fromarray(levels).convert("RGB")

    upright, level = source(6, 2), source(2, 6)
    assert thumbprint(upright) == thumbprint(level)
    assert not agree_in_detail(upright, level)
    assert agree_in_detail(upright, upright.resize((96, 96), Image.Resampling.BOX))
