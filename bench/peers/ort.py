"""ONNX Runtime on BERT, written in the fused ops that its transformer optimizer aims for.

The weights are constants here, so it packs them once, before any timing.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from harness.case import Case
from payloads.transformers import BERT_EPSILON, MODELS, Transformer
from peers import Program, Unsuited

FUSED = "com.microsoft"
INPUTS = {"tokens": "token_ids", "segments": "segment_ids", "mask": "mask"}


class Graph:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.nodes: list[Any] = []
        self.constants = [numpy_helper.from_array(np.array(0), "zero")]

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def weight(self, name: str) -> str:
        """It stays in its NumPy file, which ONNX takes as external data."""
        path = self.case.input_file(f"weights.{name}")
        array = np.load(path, mmap_mode="r")
        tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": path.name, "offset": array.offset, "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.constants.append(tensor)
        return name

    def dense(self, name: str) -> tuple[str, str]:
        return self.weight(f"{name}.matrix"), self.weight(f"{name}.bias")

    def norm(self, name: str) -> tuple[str, str]:
        return self.weight(f"{name}.scale"), self.weight(f"{name}.bias")


def dense_add_norm(g: Graph, x: str, skipped: str, dense: str, norm: str) -> str:
    matrix, bias = g.dense(dense)
    operands = g.node("MatMul", x, matrix), skipped, *g.norm(norm), bias
    return g.node("SkipLayerNormalization", *operands, domain=FUSED, epsilon=BERT_EPSILON)


def encoder_layer(g: Graph, x: str, name: str, heads: int) -> str:
    mixed = g.node("Attention", x, *g.dense(f"{name}.qkv"), "mask", domain=FUSED, num_heads=heads)
    x = dense_add_norm(g, mixed, x, f"{name}.out", f"{name}.norm1")
    matrix, bias = g.dense(f"{name}.up")
    hidden = g.node("BiasGelu", g.node("MatMul", x, matrix), bias, domain=FUSED)
    return dense_add_norm(g, hidden, x, f"{name}.down", f"{name}.norm2")


def bert(case: Case, t: Transformer) -> Any:
    g = Graph(case)
    tables = [g.weight(name) for name in ("tokens", "positions", "segments")]
    operands = "token_ids", "segment_ids", *tables, *g.norm("norm")
    x = g.node("EmbedLayerNormalization", *operands, domain=FUSED, epsilon=BERT_EPSILON)
    g.nodes[-1].output.append("mask_index")  # Required, and not used.
    for layer in range(t.layers):
        x = encoder_layer(g, x, f"layers.{layer}", t.heads)
    first = g.node("Gather", x, "zero", axis=1)
    pooled = g.node("Tanh", g.node("Gemm", first, *g.dense("pooler")))
    described = helper.make_tensor_value_info
    inputs = [described(name, TensorProto.INT32, (1, t.length)) for name in INPUTS.values()]
    outputs = [described(name, TensorProto.FLOAT, None) for name in (x, pooled)]
    graph = helper.make_graph(g.nodes, "bert", inputs, outputs, g.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def load(case: Case, _: Path) -> Program:
    if MODELS[case.name].trains:
        raise Unsuited
    path = case.folder / "bert.onnx"  # External data must lie beside the model.
    path.write_bytes(bert(case, MODELS[case.name]).SerializeToString())
    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    settings.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
    inputs = {name: np.load(case.input_file(ours)) for ours, name in INPUTS.items()}
    return Program(lambda: session.run(None, inputs), list)
