"""Model files of earlier releases, rewritten as JSON trees of today's format."""

from typing import Any, TypeAlias

FORMAT = 2

Tree: TypeAlias = dict[str, Any]


def migrate(tree: Tree) -> Tree:
    if "format" not in tree:
        tree = _from_first_format(tree)
    if tree["format"] != FORMAT:
        raise ValueError(f"its format is {tree['format']}; upgrade sayso")
    return tree


def _from_first_format(old: Tree) -> Tree:
    hmm, listener, marks = old["hmm"], old["listener"], old["thresholds"]
    world = hmm | {"ubm": hmm["background"]}
    if listener:
        aligner, fields = "phonetic", {"front_end": listener, "timbre": listener["timbre"]}
    else:
        aligner, fields = "cepstral", hmm
    scorers = {aligner: [aligner, fields | {"world": world}], "quality": ["quality", {}]}
    for name, embedder in old["embedders"].items():
        scorers[name] = ["embedding", embedder | {"wccn": embedder["whitening"]}]
    standard, high = marks["speaker"]["1%"], marks["speaker"]["0.1%"]
    speaker = {"standard": standard, "per_decade": high - standard}
    backend = {
        "fusions": {kind: _fusion(old["fusion"], kind, aligner) for kind in ("phrase", "digits")},
        "thresholds": {
            "speaker": speaker | {"agree": marks["agree"]["speaker"]},
            "text": {"standard": marks["text"], "agree": marks["agree"]["text"]},
        },
        "learn_margin": marks["learn"] - standard,
    }
    return {"scorers": scorers, "backend": backend, "training_speakers": old["heard"], "format": 2}


def _fusion(old: Tree, kind: str, aligner: str) -> Tree:
    """The first format's fixed formula, as sums."""
    names = {"bias": "bias", "hmm": f"{aligner}.llr", "any_words": "text_independent"}
    names |= {name: f"{name}.cosine" for name in ("network", "encoder")}
    names |= {name: f"quality.{name}" for name in ("brevity", "noise", "sparse", "digits")}

    def renamed(part: str) -> dict[str, float]:
        return {
            "*".join(names.get(name, f"{aligner}.{name}") for name in term.split("*")): weight
            for term, weight in old[part].items()
        }

    sums = {
        "text": renamed(f"{kind}_text"),
        "text_independent": renamed("any_words"),
        "text_dependent": renamed("right_words"),
        "trust": {"text": 2.0, "bias": 4.0},
    }
    fallback = "text_independent"
    if old["encoder_alone"]:
        sums["encoder_alone"], fallback = renamed("encoder_alone"), "fallback"
        sums[fallback] = _blend("encoder_alone", "text_independent", "quality.brevity")
    cost = {"quality.learned": -old["learning_cost"]}
    sums["speaker"] = _blend(fallback, "text_dependent", "trust") | cost
    return {"sums": sums, "gates": ["trust"]}


def _blend(first: str, second: str, share: str) -> dict[str, float]:
    return {first: 1.0, f"{share}*{second}": 1.0, f"{share}*{first}": -1.0}
