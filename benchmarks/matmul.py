"""Which library multiplies fastest on this CPU: for one token, and for a prompt of 256.

    python benchmarks/matmul.py

The work is 16 linear layers of SmolVLM-500M's shape, too large for the processor's caches.
torchao and OpenVINO are timed if they are installed.

Speed alone does not decide. One scale for all activations is the fastest, but a decoder's few huge
channels then take the whole range. And in int8, rounding moves a label's log-odds by some tenths,
which an audit could not tell from the prompt's own effect.
"""

import copy
import os
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from shared import hardware

from morelli.models.int8_layers import Int8Linear

WIDTHS = (960, 2560)
LAYERS = torch.nn.Sequential(
    *(torch.nn.Linear(WIDTHS[n % 2], WIDTHS[1 - n % 2], bias=False) for n in range(16))
).requires_grad_(False)
Run = Callable[[torch.Tensor], Any]


def graph(kind: str) -> bytes:
    """The layers in ONNX: `float`, int8 by `column`, or int8 by `block` of 32."""
    nodes, tensors = [], {}
    for n, layer in enumerate(LAYERS):
        weight, inputs, output = layer.weight.numpy(), [f"x{n}", f"w{n}", f"s{n}"], [f"x{n + 1}"]
        rows, columns = weight.shape
        scale = np.abs(weight).max() / np.float32(127)
        codes = np.round(weight / scale)
        if kind == "float":
            tensors[f"w{n}"] = weight.T.copy()
            nodes.append(helper.make_node("MatMul", inputs[:2], output))
            continue
        if kind == "column":
            tensors[f"w{n}"], tensors[f"s{n}"] = codes.T.astype(np.int8), np.full(rows, scale)
            name, options = "DynamicQuantizeMatMul", {}
        else:
            tensors[f"w{n}"] = (codes + 128).astype(np.uint8).reshape(rows, -1, 32)
            tensors[f"s{n}"] = np.full((rows, columns // 32), scale)
            name = "MatMulNBits"
            options = {"K": columns, "N": rows, "bits": 8, "block_size": 32, "accuracy_level": 4}
        nodes.append(helper.make_node(name, inputs, output, domain="com.microsoft", **options))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, WIDTHS[0]])]
        for name in ("x0", f"x{len(LAYERS)}")
    ]
    stored = [numpy_helper.from_array(array, name) for name, array in tensors.items()]
    sets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    whole = helper.make_graph(nodes, "layers", *ends, stored)
    return helper.make_model(whole, opset_imports=sets, ir_version=10).SerializeToString()


def onnx_runtime(kind: str) -> Run:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(graph(kind), options)
    return lambda x: session.run(None, {"x0": x.numpy()})


def torchao(config: str) -> Run:
    from torchao import quantization

    quantization.quantize_(layers := copy.deepcopy(LAYERS), getattr(quantization, config)())
    return layers


def openvino() -> Run:
    from openvino import Core, Model, opset13

    x = start = opset13.parameter([-1, WIDTHS[0]], np.float32)
    for layer in LAYERS:
        scales = layer.weight.abs().amax(1, keepdim=True) / 127
        codes = opset13.constant((layer.weight / scales).round().to(torch.int8).numpy())
        weight = opset13.multiply(opset13.convert(codes, np.float32), scales.numpy())
        x = opset13.matmul(x, weight, False, True)
    options = {"INFERENCE_NUM_THREADS": torch.get_num_threads(), "ENABLE_HYPER_THREADING": True}
    compiled = Core().compile_model(Model([x], [start]), "CPU", options)
    return lambda x: compiled(x.numpy())


def main() -> None:
    ways: dict[str, Callable[[], Run]] = {
        "torch float32": lambda: LAYERS,
        "oneDNN int8, a scale for each token": lambda: torch.nn.Sequential(
            *(Int8Linear(layer.weight) for layer in LAYERS)
        ),
        "ONNX Runtime float32": partial(onnx_runtime, "float"),
        "ONNX Runtime int8, one scale for all activations": partial(onnx_runtime, "column"),
        "ONNX Runtime int8, blocks of 32": partial(onnx_runtime, "block"),
        "OpenVINO int8 weights": openvino,
        "torchao int8 weights": partial(torchao, "Int8WeightOnlyConfig"),
        "torchao int8 weights and activations": partial(
            torchao, "Int8DynamicActivationInt8WeightConfig"
        ),
    }
    print(hardware())
    plain = None
    for name, build in ways.items():
        try:
            run = build()
        except ImportError as error:
            print(f"{name}: {error}")
            continue
        with torch.inference_mode():
            calls = [partial(run, torch.randn(tokens, WIDTHS[0])) for tokens in (1, 256)]
            best = [
                min(timeit.repeat(c, number=1, repeat=n))
                for c, n in zip(calls, (30, 4), strict=True)
            ]
        plain = plain or best
        token, prompt = (
            f"{1e3 * t:.1f} ms ({p / t:.1f}x)" for t, p in zip(best, plain, strict=True)
        )
        print(f"{name:50} token {token}, prompt {prompt}", flush=True)


if __name__ == "__main__":
    main()
