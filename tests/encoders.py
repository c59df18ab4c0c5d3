"""A stand-in for a pretrained encoder."""

import onnx
import onnx.parser


def write_encoder(path, bands=80, **metadata):
    """The loudest that each band gets: the smallest thing with an encoder's shape."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 13]>
        encoder (float[N, T, {bands}] x) => (float[N, {bands}] y) {{
            y = ReduceMax<axes = [1], keepdims = 0>(x)
        }}""")
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return str(path)
