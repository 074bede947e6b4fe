import pytest
import torch

from morelli.errors import ModelError
from morelli.models import hardware


@pytest.mark.parametrize(
    ("device", "layout"), [("mps", torch.contiguous_format), ("cpu", torch.channels_last)]
)
def test_images_are_not_channels_last_on_mps(monkeypatch, device, layout):
    monkeypatch.setattr(hardware, "best_device", lambda: device)
    assert hardware.image_layout() == layout


def test_an_overflow_stops_but_an_impossible_token_does_not():
    hardware.check_for_overflow([[0.0, float("-inf")]])
    with pytest.raises(ModelError, match="exact=True"):
        hardware.check_for_overflow([[0.0, float("nan")]])
