import numpy as np
import pytest
from astropy.io import fits

from morelli.sample.galaxies import write_galaxy


@pytest.mark.parametrize("seed", range(5))
def test_simulated_sources_are_brightest_where_their_class_says(tmp_path, seed):
    offsets = {}
    for label in ("FR-I", "FR-II"):
        write_galaxy(tmp_path / "a.fits", label, seed)
        pixels, header = fits.getdata(tmp_path / "a.fits", header=True, memmap=False)
        offsets[label] = np.hypot(
            *np.subtract(np.unravel_index(pixels.argmax(), pixels.shape), 74.5)
        )
        assert header["OBJECT"] == f"Simulated {label}"
    assert offsets["FR-I"] < 5
    assert offsets["FR-II"] > 15
