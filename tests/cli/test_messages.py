import sys

import pytest

from sayso import cli
from sayso.audio.channels import ambiguous


@pytest.mark.parametrize(
    ("words", "named"),
    [("verify ana a.wav", True), ("watch add x a.wav", True), ("calibrate verify -o m", False)],
)
def test_a_remedy_is_named_only_if_the_command_has_it(words, named, monkeypatch, capsys):
    def fail(*_, **__):
        raise ambiguous("two voices")

    monkeypatch.setattr(type(cli.app), "__call__", fail)
    monkeypatch.setattr(cli.gc, "set_threshold", lambda _: None)
    monkeypatch.setattr(sys, "argv", ["sayso", *words.split()])
    with pytest.raises(SystemExit, match="2"):
        cli.main()
    assert ("--channel" in capsys.readouterr().err) == named
