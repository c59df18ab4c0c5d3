"""A trained network as ONNX, with its large matrices in 8-bit integers."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import nn

from sayso.audio.filterbank import BANDS
from sayso.scorers.graph import Graph


def export(network: nn.Module) -> Graph:
    """The graph takes the log-mel bands of one recording: (1, frames, BANDS)."""
    # The first layer reads the bands themselves, which are worth more than 8 bits.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact, small = Path(folder, "exact.onnx"), Path(folder, "small.onnx")
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 100, BANDS),),
            exact,
            input_names=["bands"],
            dynamic_axes={"bands": {1: "frames"}},
            dynamo=False,
        )
        products = [
            node.name
            for node in onnx.load(exact).graph.node
            if node.name.endswith("/linear/MatMul")
        ][1:]
        # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
        quantize_dynamic(
            exact, small, per_channel=True, reduce_range=True, nodes_to_quantize=products
        )
        return Graph(np.frombuffer(small.read_bytes(), np.uint8))
