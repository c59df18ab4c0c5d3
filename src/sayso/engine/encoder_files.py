"""Reading pretrained speaker encoders, as WeSpeaker and 3D-Speaker export them for sherpa-onnx."""

import hashlib
import re
from pathlib import Path

import numpy as np

from sayso.audio.spectrum import RATE
from sayso.errors import InvalidInput
from sayso.scorers.embedding import EmbeddingScorer, KaldiFrontEnd
from sayso.scorers.graph import Graph

HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+(?<!\.onnx))(/(?P<file>.+\.onnx))?")


# 3D-Speaker's CAM++, under the Apache 2.0 licence.
USUAL = (
    "csukuangfj/speaker-embedding-models/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)
PINS = {  # the revision and the SHA-256 of a file that is known
    USUAL: (
        "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    )
}
MAX_BYTES = 2**28  # several times the largest speaker model, and within what a store can hold


def read_encoder(source: str | Path) -> EmbeddingScorer:
    """From an ONNX file, or from Hugging Face as `owner/name` or `owner/name/file.onnx`."""
    path, hub = Path(source), HUB_NAME.fullmatch(str(source))
    if not path.is_file():
        if not hub or Path(path.parts[0]).exists():
            raise InvalidInput(f"{source}: no such file")
        path = _download(hub["repository"], hub["file"])
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInput(f"{source}: an encoder may have at most {MAX_BYTES >> 20} MiB")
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
    import huggingface_hub as hub

    revision, digest = PINS.get(f"{repository}/{file}", (None, None))
    files = [file] if file else []
    try:
        files = files or [f for f in hub.list_repo_files(repository) if f.endswith(".onnx")]
        path = len(files) == 1 and hub.hf_hub_download(repository, files[0], revision=revision)
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        cause = str(error).strip().partition("\n")[0]
        raise _not_fetched(repository, file, revision, cause) from error
    if not path:
        choice = f"name one, such as {repository}/{files[0]}" if files else "give one that does"
        raise InvalidInput(f"{repository}: it holds {len(files)} ONNX files; {choice}")
    if digest and hashlib.sha256(Path(path).read_bytes()).hexdigest() != digest:
        raise _not_fetched(repository, file, revision, f"{path} has the wrong SHA-256")
    return Path(path)


def _not_fetched(
    repository: str, file: str | None, revision: str | None, cause: str
) -> InvalidInput:
    place = f"{repository}/resolve/{revision or 'main'}/{file}" if file else repository
    return InvalidInput(
        f"cannot get the encoder from Hugging Face ({cause}); download "
        f"https://huggingface.co/{place} elsewhere, and give the file's path",
        "download_failed",
    )
