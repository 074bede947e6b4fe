"""Where models go. Every GPU here is simulated: its memory is a number, and nothing runs on it."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

import pytest
import torch

import morelli
from morelli.errors import ModelError, UsageError
from morelli.models import Decoding, configured, placement, user
from morelli.models.encoders import ImageEncoder
from morelli.models.hub import locate
from morelli.models.local.backend import LocalBackend
from morelli.models.memory import is_out_of_memory
from morelli.models.model import is_small_by_default
from morelli.models.placement import ModelPlacement, best_device
from tests.fakes import speckled

FULL = "CUDA out of memory. Tried to allocate 20.00 MiB"


@pytest.fixture
def gpu(monkeypatch):
    """Makes a GPU with so many gigabytes free."""

    def install(gigabytes, kind="cuda"):
        monkeypatch.delenv("MORELLI_DEVICE", raising=False)
        monkeypatch.setattr(placement, "_claims", WeakKeyDictionary())
        monkeypatch.setattr(placement, "_has_gpu_driver", lambda: True)
        monkeypatch.setattr(placement, "_working_gpu", lambda: kind)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (gigabytes * 1e9, 80e9))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda: 0)
        monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: gigabytes * 1e9)

    return install


def placed(gigabytes, device=None):
    return ModelPlacement(f"A model of {gigabytes} GB", lambda: int(gigabytes * 1e9), device)


def fail(message):
    def raise_it(*arguments, **options):
        raise RuntimeError(message)

    return raise_it


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_models_share_the_free_memory_and_what_does_not_fit_stays_on_the_cpu(gpu, caplog, kind):
    gpu(6, kind)
    models = [placed(size) for size in (3, 3.1, 1.7, 0.4, 0.1)]
    assert [model.device for model in models] == [kind, "cpu", kind, "cpu", kind]
    assert "3.1 GB runs on the CPU: it needs 3.1 GB of the GPU, which has 2.0" in caplog.text


def test_a_model_that_is_gone_leaves_its_share(gpu):
    gpu(6)
    first = placed(4)
    assert (first.device, placed(4).device) == ("cuda", "cpu")
    del first
    gc.collect()
    assert placed(4).device == "cuda"


def test_a_named_device_is_taken_as_it_is(gpu):
    gpu(2)
    assert (placed(0.1, "cpu").device, placed(9, "cuda").device) == ("cpu", "cuda")
    with pytest.raises(ModelError, match=r'Cannot load .* GPU is out of memory.*device="cpu"'):
        placed(9, "cuda").load(fail(FULL))
    with pytest.raises(ModelError, match="set to mps, but torch finds no such GPU"):
        placed(1, "mps")
    with pytest.raises(UsageError, match="device"):
        morelli.Model(device="gpu")


def test_the_device_comes_from_a_flag_the_environment_or_the_file(gpu, monkeypatch, write):
    gpu(8)
    file = write("settings.toml", 'device = "cpu"')
    with configured(file), ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(best_device).result() == "cpu"
    assert (best_device(), os.environ.get("MORELLI_DEVICE")) == ("cuda", None)
    monkeypatch.setenv("MORELLI_DEVICE", "cpu")
    with configured(device="auto"):
        assert best_device() == "cuda"
    assert best_device() == "cpu"


def test_a_gpu_that_torch_has_no_code_for_gives_way(monkeypatch, caplog):
    monkeypatch.setattr(placement, "_has_gpu_driver", lambda: True)
    monkeypatch.setattr(placement, "_working_gpu", placement._working_gpu.__wrapped__)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail("CUDA error: no kernel image is available"))
    assert best_device("auto") == "cpu"
    assert "no kernel image" in caplog.text


def test_a_large_gpu_changes_neither_the_default_model_nor_its_precision(gpu, vlm):
    gpu(80)
    backend = LocalBackend(locate(vlm))
    assert is_small_by_default()
    assert backend.placement.device == "cuda"
    assert backend.identity == LocalBackend(locate(vlm), device="cpu").identity


def test_models_that_run_out_of_memory_while_loading_work_on_the_cpu(
    gpu, monkeypatch, caplog, clip, vlm
):
    gpu(8, "mps")
    move = torch.nn.Module.to

    def to(module, *where, **options):
        if "mps" in where:
            raise RuntimeError("MPS backend out of memory")
        return move(module, *where, **options)

    monkeypatch.setattr(torch.nn.Module, "to", to)
    assert len(ImageEncoder(locate(clip), False).encode([speckled("red")])) == 1
    assert len(LocalBackend(locate(vlm)).generate([[user("Which?")]], Decoding(2))) == 1
    assert caplog.text.count("runs on the CPU: the GPU ran out of memory") == 2


def test_a_lack_of_memory_is_no_traceback(monkeypatch, command, survey, vlm):
    monkeypatch.setattr(LocalBackend, "generate", fail(FULL))
    with pytest.raises(ModelError, match="GPU is out of memory"):
        morelli.Model(vlm).generate([[user("Which?")]])
    monkeypatch.setattr(morelli, "search", fail(FULL))
    status, _, errors = command("search", survey.path, "red", "--device", "auto")
    assert (status, errors) == (
        1,
        "Error: The GPU is out of memory. Run on the CPU, with --device cpu.\n",
    )


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes.", True),
        ("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes.", True),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", True),
        ("The paging file is too small for this operation to complete. (os error 1455)", True),
        ("CUDA error: an illegal memory access was encountered", False),
    ],
)
def test_each_system_has_its_words_for_a_lack_of_memory(message, expected):
    assert is_out_of_memory(RuntimeError(message)) is expected


def test_the_cpu_is_chosen_without_loading_torch():
    program = (
        "import sys; from morelli.models.placement import best_device;"
        "print(best_device('cpu'), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "cpu False\n"
