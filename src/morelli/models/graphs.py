"""ONNX graphs that are laid out straight from a model's weights, for ONNX Runtime on a CPU.

That takes a moment where an export takes minutes, and needs neither torch nor a second download.
"""

import os
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morelli.models.memory import release_freed_memory

STAGE = 4  # layers
MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "float16": 10}


class OnnxGraph:
    """Values are named by strings."""

    def __init__(self) -> None:
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []
        self._weights: dict[str, NDArray[Any]] = {}

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(1, kind, *inputs, **attributes)[0]

    def ops(
        self, outputs: int, kind: str, *inputs: str, domain: str = "", **attributes: Any
    ) -> list[str]:
        """An operator with several outputs."""
        names = [f"value{len(self._nodes)}.{n}" for n in range(outputs)]
        settings = [_attribute(name, value) for name, value in attributes.items()]
        self._nodes.append(_message({1: inputs, 2: names, 4: kind, 5: settings, 7: domain}))
        return names

    def constant(self, values: Any, dtype: str = "int64") -> str:
        name, array = f"constant{len(self._constants)}", np.array(values, dtype=dtype)
        self._constants.append(_tensor(name, array, {9: array.tobytes()}))
        return name

    def weight(self, array: NDArray[Any]) -> str:
        """It is declared as external and handed over in memory, since protobuf stops at 2 GB."""
        name = f"weight{len(self._weights)}"
        self._weights[name] = np.ascontiguousarray(array)
        place = _message({1: "location", 2: "memory"})
        self._constants.append(_tensor(name, array, {13: place, 14: 1}))
        return name

    def as_float32(self, x: str) -> str:
        return self.op("Cast", x, to=_TYPES["float32"])

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.constant(shape))

    def session(self, inputs: Mapping[str, str], outputs: Sequence[str], threads: int = 1) -> Any:
        """`inputs` gives the type of each, as NumPy names it. The outputs are float32."""
        # ONNX Runtime reports usage to its makers unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED  # as laid out
        options.enable_cpu_mem_arena = False  # each graph would keep the most that it ever used
        # Idle workers would otherwise spin on the cores that are needed next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in self._weights.values()]
        options.add_external_initializers(list(self._weights), values)
        taken = [_value(name, dtype) for name, dtype in inputs.items()]
        given = [_value(name, "float32") for name in outputs]
        graph = _message({1: self._nodes, 2: "graph", 5: self._constants, 11: taken, 12: given})
        operator_sets = [_message({1: "", 2: 21}), _message({1: MICROSOFT, 2: 1})]
        model = _message({1: 10, 7: graph, 8: operator_sets})
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Stages:
    """A large network as a row of graphs, since making a session takes thrice its weights."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._sessions: list[tuple[Any, list[str], list[str]]] = []

    def add(self, graph: OnnxGraph, inputs: Mapping[str, str], outputs: Mapping[str, str]) -> None:
        """`outputs` gives the name under which later stages find each of the graph's values."""
        session = graph.session(inputs, list(outputs.values()), self._threads)
        self._sessions.append((session, list(inputs), list(outputs)))
        release_freed_memory()

    def run(self, values: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """The values, and over them the outputs of each stage in turn."""
        known = dict(values)
        for session, inputs, outputs in self._sessions:
            given = session.run(None, {name: known[name] for name in inputs})
            known |= zip(outputs, given, strict=True)
        return known


def stage_layers(layers: int) -> list[range]:
    return [range(first, min(first + STAGE, layers)) for first in range(0, layers, STAGE)]


# The numbers below are those of the fields in onnx.proto. To import the `onnx` package would take
# longer than a whole search.


def _attribute(name: str, value: float | str | Sequence[int]) -> bytes:
    field, kind = {float: (2, 1), int: (3, 2), str: (4, 3)}.get(type(value), (8, 7))
    return _message({1: name, field: value, 20: kind})


def _tensor(name: str, array: NDArray[Any], content: Mapping[int, Any]) -> bytes:
    return _message({1: array.shape, 2: _TYPES[array.dtype.name], 8: name, **content})


def _value(name: str, dtype: str) -> bytes:
    return _message({1: name, 2: _message({1: _message({1: _TYPES[dtype]})})})


def _message(fields: Mapping[int, Any]) -> bytes:
    """In protobuf's wire format. A list or a tuple is a repeated field."""
    parts = []
    for number, values in fields.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if isinstance(value, int):
                parts += [_varint(number << 3), _varint(value % 2**64)]
            elif isinstance(value, float):
                parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
