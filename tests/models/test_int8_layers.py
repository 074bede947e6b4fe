from types import SimpleNamespace

import pytest
import torch
from PIL import Image

from morelli.models.encoders import image_encoder
from morelli.models.int8_layers import Int8Linear, can_quantise, kernels_work
from morelli.models.placement import best_device
from tests.fakes import speckled

pytestmark = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="needs an x86 CPU"
)


@torch.no_grad()
def test_a_huge_channel_and_a_huge_token_leave_the_others_precise():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(256, 64), torch.randn(2, 5, 256)
    layer.weight[:, 7] = 0
    inputs[..., 7] = 60
    inputs[0, 0] *= 1000
    rounded = Int8Linear(layer.weight, layer.bias)
    error = (rounded(inputs) - layer(inputs)).norm(dim=-1) / layer(inputs).norm(dim=-1)
    assert error.max() < 0.1


def test_torch_still_has_the_kernels():
    assert kernels_work()


@pytest.mark.parametrize("fault", ["refuses", "errs"])
def test_changed_kernels_are_said_and_left_unused(fault, monkeypatch, caplog, request):
    def changed(codes, *_):
        if fault == "refuses":
            raise RuntimeError("expected at most 12 arguments")
        return torch.zeros(codes.shape)

    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", changed)
    kernels_work.cache_clear()
    request.addfinalizer(kernels_work.cache_clear)
    assert not can_quantise(SimpleNamespace(hidden_size=1024))
    assert "full precision" in caplog.text


@pytest.mark.real
def test_the_default_encoder_stays_close_to_full_precision_in_any_company():
    name, images = "google/siglip-base-patch16-224", [speckled("red"), speckled("blue")]
    fast, exact = image_encoder(name).encode(images), image_encoder(name, True).encode(images)
    cosines = (fast * exact).sum(1)
    assert cosines.min() > 0.99
    if best_device() == "cpu":  # elsewhere nothing is quantised
        assert cosines.max() < 0.99999
    assert image_encoder(name).encode(images[1:])[0] @ fast[1] > 0.99999


@pytest.mark.real
def test_a_source_on_a_black_sky_keeps_full_precision():
    name, sky = "google/siglip-base-patch16-224", Image.new("RGB", (150, 150))
    sky.paste(speckled("red").resize((12, 5)), (70, 72))
    (usual,), (exact,) = image_encoder(name).encode([sky]), image_encoder(name, True).encode([sky])
    assert usual @ exact > 0.99999
