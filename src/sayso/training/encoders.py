"""Pretrained speaker encoders, as WeSpeaker and 3D-Speaker export them for sherpa-onnx."""

import re
from pathlib import Path

import numpy as np

from sayso.audio.spectrum import RATE
from sayso.errors import InvalidInput, needs_extra
from sayso.scorers.embedding import EmbeddingScorer, KaldiFrontEnd
from sayso.scorers.graph import Graph

HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+(?<!\.onnx))(/(?P<file>.+\.onnx))?")


def read_encoder(source: str) -> EmbeddingScorer:
    """From an ONNX file, or from Hugging Face as `owner/name` or `owner/name/file.onnx`."""
    path, hub = Path(source), HUB_NAME.fullmatch(source)
    if not path.is_file():
        if not hub or Path(path.parts[0]).exists():
            raise InvalidInput(f"{source}: no such file")
        path = _download(hub["repository"], hub["file"])
    graph = Graph(np.fromfile(path, np.uint8))
    try:
        about = graph.session.get_modelmeta().custom_metadata_map
        outputs = graph(np.random.default_rng(0).standard_normal((150, 80), np.float32))
        rate = int(about.get("sample_rate", 2 * RATE))
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InvalidInput(
            f"{source}: not an ONNX model that takes (1, frames, 80) filterbank features"
        ) from error
    if outputs[0].ndim != 1 or not np.isfinite(outputs[0]).all():
        raise InvalidInput(f"{source}: its first output is not one speaker embedding")
    is_wespeaker = about.get("framework") == "wespeaker" or graph.input == "feats"
    return EmbeddingScorer(
        graph, front_end=KaldiFrontEnd(rate, "hamming" if is_wespeaker else "povey")
    )


def _download(repository: str, file: str | None) -> Path:
    with needs_extra("hub"):
        import huggingface_hub as hub
    try:
        files = (
            [file] if file else [f for f in hub.list_repo_files(repository) if f.endswith(".onnx")]
        )
        if len(files) == 1:
            return Path(hub.hf_hub_download(repository, files[0]))
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        cause = str(error).strip().partition("\n")[0]
        raise InvalidInput(f"{repository}: cannot get it from Hugging Face ({cause})") from error
    choice = f"name one, such as {repository}/{files[0]}" if files else "give one that does"
    raise InvalidInput(f"{repository}: it holds {len(files)} ONNX files; {choice}")
