"""A neural network held as ONNX, and run on one thread."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sayso.units import Floats, Ints


@dataclass(frozen=True)
class Graph:
    onnx: Ints  # the file's bytes

    def __call__(self, features: Floats) -> list[Floats]:
        """Every output for one recording's (frames, features)."""
        outputs = self.session.run(None, {self.input: features[None]})
        return [output[0] for output in outputs]

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # the application may have imported it first
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Both keep memory for every length of input that they have met.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4  # failures are raised, and need not be printed too
        return onnxruntime.InferenceSession(self.onnx.tobytes(), options, ["CPUExecutionProvider"])

    @cached_property
    def input(self) -> str:
        return str(self.session.get_inputs()[0].name)

    def __reduce__(self) -> tuple[type["Graph"], tuple[Ints]]:
        """A session cannot travel to a worker, which starts its own."""
        return Graph, (self.onnx,)
