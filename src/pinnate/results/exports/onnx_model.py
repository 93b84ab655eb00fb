"""An ONNX model in float64, with an input for each free coordinate and an output for each expression."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language import algebra
from pinnate.language.nodes import Node
from pinnate.results.exports.request import Request, require_extra
from pinnate.results.exports.tracing import Program, Step, Untraceable, record
from pinnate.results.storage import replacing

OPSET, IR_VERSION = 17, 8  # old enough for most runtimes
_SAME = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "power": "Pow", "negative": "Neg"}
_SAME |= {"absolute": "Abs", **{name: name.title() for name in ("floor", "sqrt", "exp", "log", "sin", "tanh")}}
_COMPARISONS = {"less": "Less", "less_equal": "LessOrEqual", "equal": "Equal"}


def write(request: Request, path: Path) -> list[Path]:
    onnx = require_extra("onnx", "onnx")
    inputs, outputs = [c.name for c in request.free], _outputs(request)
    if request.grid:
        raise ProblemError("An ONNX model takes any points, so it has no grid. Leave that option out.")
    if not inputs:
        raise ProblemError("--at fixes every coordinate, which leaves the model no input. Leave one free.")
    groups = [list(nodes.flat) for nodes in outputs.values()]
    try:
        program = record(request.problem, request.solution.field, groups, inputs, request.fixed)
    except Untraceable as error:
        raise ProblemError(f"This cannot be an ONNX model: {error}. Export it on a grid, to .nc or .vtu.") from None
    about = request.summary() | {f"fixed_{name}": value for name, value in request.fixed.items()}
    about |= {f"range_{c.name}": f"[{c.low!r}, {c.high!r}]" for c in request.free}
    if program.gap:
        about["warning"] = (
            f"The model cannot tell which points are in the shape: {program.gap}. It gives NaN only outside the "
            "coordinates' ranges, and its other numbers outside the shape mean nothing."
        )
    model = _Builder(onnx, inputs).model(program, {name: nodes.shape for name, nodes in outputs.items()})
    onnx.helper.set_model_props(model, {name: str(value) for name, value in about.items()})
    with replacing(path) as file:
        file.write(model.SerializeToString())
    if program.gap:
        warnings.warn(str(about["warning"]), stacklevel=4)
    return [path]


def _outputs(request: Request) -> dict[str, np.ndarray]:
    """Arrays of real nodes, each under the expression for it."""
    outputs = {}
    for text in request.expressions:
        formulas = request.problem.formulas(text)
        parts = {f"({text})" if text in (c.name for c in request.free) else text: algebra.re}
        if any(formula.is_complex for formula in formulas.flat):
            parts = {f"re({text})": algebra.re, f"im({text})": algebra.im}
        for name, part in parts.items():
            nodes: list[Node] = [part(formula.node) for formula in formulas.flat]
            outputs[name] = np.array(nodes, object).reshape(formulas.shape)
    return outputs


class _Builder:
    """Inner names start with #, as no expression does."""

    def __init__(self, onnx: Any, inputs: list[str]) -> None:
        self._onnx, self._inputs, self._types = onnx, inputs, onnx.TensorProto
        self._nodes: list[Any] = []
        self._constants: dict[tuple[Any, ...], Any] = {}
        self._points = self._node("Shape", inputs[0])

    def _node(self, op: str, *args: Any, output: str = "", **attributes: Any) -> str:
        output = output or f"#{len(self._nodes)}"
        names = [arg if isinstance(arg, str) else self._constant(np.asarray(arg)) for arg in args]
        self._nodes.append(self._onnx.helper.make_node(op, names, [output], **attributes))
        return output

    def _constant(self, values: np.ndarray) -> str:
        values = values.astype(np.int64) if values.dtype.kind == "i" else values
        key = values.dtype, values.shape, values.tobytes()
        if key not in self._constants:
            self._constants[key] = self._onnx.numpy_helper.from_array(values, f"#c{len(self._constants)}")
        return self._constants[key].name

    def _step(self, step: Step, args: list[str]) -> str:
        node, types = self._node, self._types
        match step.op:
            case "input":
                return node("Unsqueeze", self._inputs[int(step.data)], [0])
            case "constant":
                # ONNX Runtime drops "+ 0" and "* 1", and judges those in single precision.
                is_close = step.rows == 1 and step.data.item() not in (0, 1) and step.data.astype("f4").item() in (0, 1)
                return node("Expand", step.data, self._points) if is_close else self._constant(step.data)
            case "spread":
                return node("Expand", *args, self._points)
            case "take":
                return node("Gather", *args, step.data)
            case "stack":
                return node("Concat", *args, axis=0)
            case "lookup":
                return node("Gather", step.data, node("Cast", *args, to=types.INT64))
            case "product":
                product = node("MatMul", step.data, node("Reshape", *args, [step.data.shape[1], -1]))
                return node("Reshape", product, [step.rows, -1])
            case "where":
                return node("Where", node("Cast", args[0], to=types.BOOL), *args[1:])
            case "rough_arctan":
                return node("Cast", node("Atan", node("Cast", *args, to=types.FLOAT)), to=types.DOUBLE)
            case op if op in _COMPARISONS:
                return node("Cast", node(_COMPARISONS[op], *args), to=types.DOUBLE)
        return node(_SAME[step.op], *args)

    def model(self, program: Program, shapes: dict[str, tuple[int, ...]]) -> Any:
        names: dict[int, str] = {}
        with np.errstate(over="ignore"):
            for index, step in program.steps.items():
                names[index] = self._step(step, [names[arg] for arg in step.args])
        for index, (name, shape) in zip(program.outputs, shapes.items(), strict=True):
            self._node("Reshape", self._node("Transpose", names[index]), [-1, *shape], output=name)
        helper = self._onnx.helper
        inputs, outputs = (
            [helper.make_tensor_value_info(name, self._types.DOUBLE, ["points", *shape]) for name, shape in own.items()]
            for own in (dict.fromkeys(self._inputs, ()), shapes)
        )
        used = {name for node in self._nodes for name in node.input}
        constants = [tensor for tensor in self._constants.values() if tensor.name in used]
        graph = helper.make_graph(self._nodes, "solution", inputs, outputs, constants)
        versions = {"ir_version": IR_VERSION, "opset_imports": [helper.make_opsetid("", OPSET)]}
        return helper.make_model(graph, producer_name="pinnate", **versions)
