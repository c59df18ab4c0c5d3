"""Making a model: from nothing, or by refitting one to a site's own calls."""

import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from sayso.cli import options
from sayso.errors import needs_extra

app = typer.Typer()

Output = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")]
Noise = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Recordings of noise to put on the simulated lines."),
]

TASK_NAMES = {"phrase": "pass-phrase", "digits": "prompted words", "free": "any words"}


@app.command()
def train(
    data: options.Data,
    output: Output,
    kind: Annotated[
        Literal["default", "classic", "picasso"],
        Option("--kind", "--model", help="classic and picasso need no PyTorch, and take minutes."),
    ] = "default",
    noise: Noise = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Build a model from transcribed speech. Run it again to resume after an interruption."""
    with needs_extra("research"):
        from sayso.training.trainer import Trainer
    from sayso.corpus import read_corpus
    from sayso.engine.catalog import save_model
    from sayso.files import check_output
    from sayso.parallel import workers
    from sayso.training.voices import read_noises

    check_output(output)
    corpora, noises = list(map(read_corpus, data)), read_noises(noise)
    folder = output.with_name(f"{output.name}.training")
    with workers(jobs, cluster) as pool:
        model = Trainer(corpora, folder, pool, noises).build(kind)
    save_model(model, output)
    shutil.rmtree(folder)
    print(f"Wrote {output}, trained on {len(model.training_speakers)} speakers.")


@app.command()
def calibrate(
    data: options.Data,
    output: Output,
    encoder: Annotated[
        str | None,
        Option(
            metavar="FILE|NAME",
            help="Add a pretrained ONNX speaker model, or one from Hugging Face.",
        ),
    ] = None,
    model: options.Model = None,
    noise: Noise = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Refit a model's back end, fusion and thresholds on your own calls."""
    with needs_extra("research"):
        from sayso.training import calibration
    from sayso.corpus import read_corpus
    from sayso.engine.catalog import load_model, save_model
    from sayso.engine.encoder_files import read_encoder
    from sayso.files import check_output
    from sayso.parallel import workers
    from sayso.training.voices import read_noises

    check_output(output, inputs=[encoder] if encoder else ())
    old, corpora, noises = load_model(model), list(map(read_corpus, data)), read_noises(noise)
    added = read_encoder(encoder) if encoder else None
    with workers(jobs, cluster) as pool:
        done = calibration.calibrate(old, corpora, pool, encoder=added, noises=noises)
    save_model(done.model, output)
    print(f"Wrote {output}, fitted on {done.fitted} speakers. On {done.held_back} others:\n")
    print(f"{'':22}{'EER':>8}{'Cllr':>8}{'impostors accepted':>21}{'owners refused':>17}")
    for task in sorted(done.after.keys() & done.before.keys(), reverse=True):
        for when, found in ("before", done.before[task]), ("after", done.after[task]):
            print(
                f"{TASK_NAMES[task]:16}{when:6}{found.eer:8.2%}{found.cllr:8.3f}"
                f"{found.impostors_accepted:21.2%}{found.owners_refused:17.2%}"
            )
