"""`sayso demo`: a tour of real decisions on the bundled example calls."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from sayso import examples
from sayso.cli import options
from sayso.errors import SaysoError

if TYPE_CHECKING:
    from sayso.audio import Source
    from sayso.verifier import Result, Verifier

app = typer.Typer()

COLOURS = {"accept": "green", "reject": "red", "retry": "yellow"}
# Words are checked against the caller's own takes, so a stranger may fail on either count.
STRANGER = "wrong_speaker or wrong_text"
ROW = "  {:42}{}  {:13}{:>7}{:>7}"


@dataclass(frozen=True)
class Scene:
    story: str
    audio: Source
    reasons: str  # what sayso should answer
    prompt: str | None = None


@app.command()
def demo(model: options.Model = None) -> None:
    """Enrol and verify the bundled synthetic calls, in a temporary store."""
    from sayso.verifier import Verifier, new_key

    typer.secho("sayso: voice passwords for telephone calls", bold=True)
    typer.echo("The voices are synthetic. The decisions are made now, in a temporary store.")
    with (
        tempfile.TemporaryDirectory(prefix="sayso-demo-") as folder,
        Verifier(Path(folder, "demo.db"), model=model, key=new_key(), security="1%") as verifier,
    ):
        surprises = _pass_phrase(verifier) + _prompted_digits(verifier)
    if surprises:
        raise SaysoError(f"{surprises} of the demo's calls did not get the expected answer")
    typer.echo("\nHigher scores are more alike; the voice and the words must both pass.")
    typer.echo("Now try your own voice:")
    typer.secho("  sayso enroll me take1.wav take2.wav take3.wav", bold=True)
    typer.secho("  sayso verify me call.wav", bold=True)


def _pass_phrase(verifier: Verifier) -> int:
    import numpy as np

    from sayso.audio import Audio, read_audio

    _announce("A pass-phrase", f'Ana enrols by saying "{examples.PHRASE}" three times.')
    verifier.enroll("ana", [examples.phrase("ana", take) for take in (1, 2, 3)])
    call = read_audio(examples.phrase("ana", 4))
    played_back = Audio(np.pad(call.samples // 2, (1234, 0)), call.rate)
    calls = [
        Scene("Ana calls and says it again", call, "match"),
        Scene("Ben says Ana's phrase", examples.phrase("ben", 4), STRANGER),
        Scene("Ana says something else", examples.wrong_phrase("ana"), "wrong_text"),
        Scene("A recording of Ana's call is played back", played_back, "replay"),
        Scene("The line is silent", Audio(np.zeros_like(call.samples), call.rate), "no_speech"),
    ]
    return _verify(verifier, "ana", calls)


def _prompted_digits(verifier: Verifier) -> int:
    _announce("Prompted digits", "Ana enrols by saying all ten digits three times.")
    takes = [examples.digits("ana", digits) for digits in examples.ENROLMENT_DIGITS]
    verifier.enroll("ana-digits", takes, digits=examples.ENROLMENT_DIGITS, language="en")
    calls = [
        Scene(
            f"Asked for {asked}, {who.title()} says {said}",
            examples.digits(who, said),
            reason,
            asked,
        )
        for who, asked, said, reason in [
            ("ana", "7302", "7302", "match"),
            ("ben", "1864", "1864", STRANGER),
            ("ana", "2048", "5957", "wrong_text"),
        ]
    ]
    return _verify(verifier, "ana-digits", calls)


def _announce(title: str, story: str) -> None:
    typer.echo(f"\n{typer.style(title, bold=True)}. {story}")
    typer.secho(ROW.format("", " " * 6, "", "voice", "words"), dim=True)


def _verify(verifier: Verifier, name: str, calls: Sequence[Scene]) -> int:
    """Print a row for each call, and count those that were not answered as they should be."""
    surprises = 0
    for call in calls:
        result = verifier.verify(name, call.audio, prompt=call.prompt)
        typer.echo(_row(call, result))
        if result.reason not in call.reasons.split(" or "):
            typer.secho(f"    this should have been {call.reasons}", fg="red", bold=True)
            surprises += 1
    return surprises


def _row(call: Scene, result: Result) -> str:
    decision = typer.style(f"{result.decision:6}", fg=COLOURS[result.decision], bold=True)
    scores = ("" if s is None else f"{s:+.1f}" for s in (result.speaker_score, result.text_score))
    return ROW.format(call.story, decision, result.reason, *scores).rstrip()
