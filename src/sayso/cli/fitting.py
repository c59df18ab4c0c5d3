"""Making a model: from nothing, or by refitting one to a site's own calls."""

import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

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
    output: Output,
    data: Annotated[
        list[Path] | None,
        Argument(metavar="[DATA]...", help="Folders of speech. Without any, the store's takes."),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="FILE|NAME",
            help="Add a pretrained ONNX speaker model, or one from Hugging Face.",
        ),
    ] = None,
    model: options.Model = None,
    store: options.Store = None,
    noise: Noise = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Refit a model's fusion and thresholds on your own callers."""
    with needs_extra("research"):
        from sayso.training import calibration, site_trials
    from sayso.corpus import read_corpus
    from sayso.engine.catalog import load_model, save_model
    from sayso.engine.encoder_files import read_encoder
    from sayso.files import check_output
    from sayso.parallel import workers
    from sayso.store import Store
    from sayso.training.voices import read_noises

    check_output(output, inputs=filter(None, [encoder, store]))
    old, corpora, noises = load_model(model), list(map(read_corpus, data or ())), read_noises(noise)
    added = read_encoder(encoder) if encoder else None
    with workers(jobs, cluster) as pool:
        if corpora:
            done = calibration.calibrate(old, corpora, pool, encoder=added, noises=noises)
        else:
            with Store(store, create=False) as opened:
                callers = site_trials.read_callers(opened, calibration.MOST_SPEAKERS)
            done = calibration.calibrate_on_site(old, callers, pool, encoder=added)
    save_model(done.model, output)
    print(f"Wrote {output}, fitted on {done.fitted} speakers. On {done.held_back} others:\n")
    print(f"{'':22}{'EER':>8}{'Cllr':>8}{'impostors accepted':>21}{'owners refused':>17}")
    for task in sorted(done.after.keys() & done.before.keys(), reverse=True):
        for when, found in ("before", done.before[task]), ("after", done.after[task]):
            print(
                f"{TASK_NAMES[task]:16}{when:6}{found.eer:8.2%}{found.cllr:8.3f}"
                f"{found.impostors_accepted:21.2%}{found.owners_refused:17.2%}"
            )
    if done.worse or not done.after:
        tasks = ", ".join(TASK_NAMES[task] for task in done.worse)
        finding = f"did worse than the old one ({tasks})" if tasks else "could not be tested"
        print(f"\nThe new model {finding} on those speakers. Keep using the old one.")
