"""ONNX's protocol buffers. Importing the `onnx` package around them would add an eighth to a short command."""

import runpy
from collections.abc import Sequence
from importlib.metadata import distribution
from types import SimpleNamespace
from typing import Any

import numpy as np

_onnx = SimpleNamespace(**runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py"))))
_ATTRIBUTES = {int: ("INT", "i"), str: ("STRING", "s"), list: ("INTS", "ints")}


def constant(name: str, array: np.ndarray) -> Any:
    kind = _onnx.TensorProto.DataType.Value(array.dtype.name.upper().replace("FLOAT32", "FLOAT"))
    return _onnx.TensorProto(name=name, dims=array.shape, data_type=kind, raw_data=array.tobytes())


def node(operator: str, inputs: Sequence[str], output: str, domain: str = "", **attributes: Any) -> Any:
    made = _onnx.NodeProto(op_type=operator, input=inputs, output=[output], domain=domain)
    for name, value in attributes.items():
        kind, field = _ATTRIBUTES[type(value)]
        made.attribute.add(name=name, type=kind, **{field: value.encode() if isinstance(value, str) else value})
    return made


def model(nodes: Sequence, constants: Sequence, output: str) -> bytes:
    """From a float `image` of any 4-D shape to a float `output`."""
    floats = {"elem_type": _onnx.TensorProto.FLOAT}
    shape = {"dim": [{"dim_param": axis} for axis in ("batch", "channels", "height", "width")]}
    graph = _onnx.GraphProto(name="unet", node=nodes, initializer=constants)
    graph.input.add(name="image", type={"tensor_type": floats | {"shape": shape}})
    graph.output.add(name=output, type={"tensor_type": floats})
    operators = [{"domain": "", "version": 17}, {"domain": "com.microsoft", "version": 1}]
    return _onnx.ModelProto(graph=graph, opset_import=operators, ir_version=9).SerializeToString()
