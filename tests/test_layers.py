"""Imports run one way, as docs/architecture.md says."""

import ast
from pathlib import Path

import pytest

import sayso

SOURCE = Path(sayso.__file__).parent
BASICS = {"archive", "corpus", "errors", "files", "parallel", "progress", "units"}
WORDS = {"audio", "hmm", "lexicon", "words"}
ENGINE = WORDS | {"scorers", "backend", "policy", "engine"}
MAY_USE = {
    "audio": set(),
    "hmm": set(),
    "lexicon": set(),
    "metrics": set(),
    "store": set(),
    "backend": set(),
    "words": WORDS,
    "scorers": WORDS | {"backend"},
    "policy": WORDS | {"backend"},
    "engine": ENGINE,
    "verifier": ENGINE | {"store"},
    "training": ENGINE | {"metrics", "store", "verifier"},
    "evaluation": ENGINE | {"metrics"},
    "papers": ENGINE | {"training", "evaluation", "metrics"},
    "server": ENGINE | {"verifier", "store"},
}


def packages_used(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "sayso" and len(name) > 1)


@pytest.mark.parametrize("package", MAY_USE)
def test_a_package_uses_only_those_beneath_it(package):
    used = {name for file in (SOURCE / package).rglob("*.py") for name in packages_used(file)}
    assert used
    assert used - MAY_USE[package] - BASICS - {package} == set()
