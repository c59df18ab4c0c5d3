"""The page and the table that `sayso reproduce` writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import lgamma
from pathlib import Path
from statistics import fmean

import numpy as np

from sayso.evaluation.page import Html, figure, heading, paragraph, table, write_page
from sayso.evaluation.plots import det_plot, line_plot
from sayso.evaluation.tables import write_table
from sayso.hmm.isvc import Gamma
from sayso.papers.claims import FREDOUILLE_CLAIMS, Claim, yoma_claims
from sayso.papers.design import Design
from sayso.papers.results import Results, Row
from sayso.papers.yoma import SCENARIOS, SHARES, TAUS, WINDOWS, radius_name, sweep_name

SYSTEMS = ("baseline", "isvc", "adapt", "isvc+adapt")
# Yoma's Tables 3 and 4: the EER and the ROC area of each of SYSTEMS.
YOMA_SCENARIOS = {
    "scenario1": ((6.29, 5.00, 5.97, 4.17), (133.10, 83.90, 159.60, 74.03)),
    "scenario2": ((6.07, 4.46, 6.45, 5.53), (113.43, 61.06, 145.00, 92.23)),
    "scenario1-mixed": ((13.60, 12.84, 10.72, 9.86), (630.67, 565.64, 443.55, 407.17)),
    "scenario2-mixed": ((16.04, 12.13, 13.04, 10.91), (958.58, 660.63, 602.51, 501.03)),
}
# Yoma's Tables 1 and 2: the ROC area at each R.
YOMA_RADII = {
    "digits": {0: 133.08, 28: 101.43, 35: 80.29, 40: 84.60, 45: 92.09},
    "names": {0: 487.16, 27: 358.06, 35: 205.80, 40: 185.65, 45: 240.01},
}
FREDOUILLE_TABLE = {"p0": "6.8 / 6.8 / 6.8", "p1": "13.8 / 3.4 / 8.6"}
GAMMA_FEATURES = (1, 5, 15, 25)  # as in Yoma's Figure 3
TAKES_CAPTION = "Figure 8. In the paper ISVC always helps, and cuts the gap from 3 to 6 by 35.3%."
SWEEP_GAINS = {1: "54.5%, and 63.7% with ISVC", 2: "18%, and 45.5% with ISVC"}  # by scenario
YOMA_EERS = {"digits": "6.29%, by 20%", "names": "11.09%, by 40%"}  # the baseline's, and ISVC's cut
EER = "EER (%)"


def write_results(path: Path, everything: Iterable[Results]) -> None:
    rows = (
        (name, results.models, system, f"{100 * curve.eer:.3f}", f"{curve.roc_area:.3f}")
        for results in everything
        for (name, system), trials in results.trials.items()
        for curve in [trials.curve]
    )
    write_table(path, ("experiment", "models", "system", "eer", "roc_area"), rows)


def write_report(path: Path, design: Design, yoma: Sequence[Results], fredouille: Results) -> None:
    blocks = list(_introduction(design))
    for results in yoma:
        blocks += [heading(f"Yoma et al., with {results.models} models"), *_yoma(results)]
    blocks += [heading("Fredouille et al."), *_fredouille(fredouille)]
    write_page(path, f"The two papers, reproduced on {design.corpus}", blocks)


def _introduction(design: Design) -> Iterator[Html]:
    matched = "are of the client's gender"
    if not design.speakers[0].gender:
        matched = "are of any gender, as spk2gender is absent, incomplete or leaves too few"
    yield paragraph(
        f"{len(design.speakers)} speakers ({design.left_out} more had too few takes), and the words"
        f" {', '.join(design.words)}. Three disjoint groups take turns as background, tuning and"
        f" test speakers. Impostors come from the client's group, and {matched}."
    )
    yield paragraph(
        "The papers' corpora are not public, so compare relative changes and not absolute rates."
        " Brackets hold 95% intervals over speakers, and a verdict is clear when the whole interval"
        " agrees with it. A guarded system learns by sayso's policy and not the paper's."
    )


def _yoma(results: Results) -> Iterator[Html]:
    yield _claims(results, yoma_claims(results))
    yield from _gamma_fits(results)
    for number, task in enumerate(YOMA_RADII):
        yield from _radii(results, task, number)
    counts = sorted({int(name[5:]) for name, _ in results.trials if name.startswith("takes")})
    takes = {system: [(f"takes{count}", system) for count in counts] for system in SYSTEMS[:2]}
    yield _lines(results, takes, counts, "Enrolment takes", TAKES_CAPTION)
    for scenario in SCENARIOS:
        yield _sweep(results, scenario)
    yield from _scenarios(results)
    yield paragraph("Past the paper: ISVC with and without bias removal, on mixed lines.")
    tasks = {"kept": "mixed-with-bias", "removed": "mixed"}
    yield table(
        ("Bias", f"Baseline {EER}", f"ISVC {EER}"),
        [(bias, *(results.eer((task, s)) for s in SYSTEMS[:2])) for bias, task in tasks.items()],
    )
    yield from _thresholds(results)
    yield _choices(results)


def _gamma_fits(results: Results) -> Iterator[Html]:
    distances = np.vstack([fold.distances for fold in results.folds if fold.distances is not None])
    gamma = Gamma.fit(distances)
    yield paragraph(f"The gamma model's p runs from {gamma.p.min():.2f} to {gamma.p.max():.2f}.")
    for n in GAMMA_FEATURES:
        alpha, p = float(gamma.alpha[n]), float(gamma.p[n])
        seen, edges = np.histogram(distances[:, n], 25, (0, 5 * p / alpha), density=True)
        d = (edges[1:] + edges[:-1]) / 2
        fitted = alpha * np.exp((p - 1) * np.log(alpha * d) - alpha * d - lgamma(p))
        plot = line_plot({"observed": (d, seen), "gamma": (d, fitted)}, "Variability d", "Density")
        yield figure(plot, f"Figure 3, feature {n}: α = {alpha:.2f} and p = {p:.2f}.")


def _radii(results: Results, task: str, number: int) -> Iterator[Html]:
    rows = [(f"{task}-radius", radius_name(share)) for share in SHARES]
    radii = [fmean(fold.choices[f"{task}: {name}"] for fold in results.folds) for _, name in rows]
    areas = [results.trials[row].curve.roc_area for row in rows]
    paper = YOMA_RADII[task]
    published = "; ".join(f"{_change(area, paper[0])} at {r}" for r, area in paper.items() if r)
    yield paragraph(f"Table {1 + number}, on {task}. The paper's ROC area changes by {published}.")
    yield table(
        ("Enrolment frames within R", "R", EER, "ROC area", "Change"),
        [
            (
                f"{share:.0%}",
                f"{r:.2f}",
                f"{results.percent(row):.2f}",
                f"{a:.1f}",
                _change(a, areas[0]),
            )
            for share, r, row, a in zip(SHARES, radii, rows, areas, strict=True)
        ],
    )
    caption = f"Figure {4 + number}, on {task}. The paper cuts its EER of {YOMA_EERS[task]}."
    # The widest radius is so harmful that it would flatten the rest of the curve.
    yield _lines(results, {"isvc": rows[:-1]}, radii[:-1], "R", caption)
    yield _det(results, task, SYSTEMS[:2], f"Figure {6 + number}, on {task}, with R as tuned.")


def _sweep(results: Results, scenario: int) -> Html:
    name = f"tuning{scenario}"
    series = {system: [(name, system)] * len(WINDOWS) for system in SYSTEMS[:2]}
    for tau in (*TAUS, None):
        label = f"τ = {tau}" if tau else "isvc, best τ"
        series[label] = [(name, sweep_name(tau, window)) for window in WINDOWS]
    caption = (
        f"Figure {8 + scenario}. Scenario {scenario}, on the tuning speakers."
        f" The paper cuts its EER by up to {SWEEP_GAINS[scenario]}."
    )
    return _lines(results, series, WINDOWS, "Adaptation window", caption)


def _scenarios(results: Results) -> Iterator[Html]:
    yield paragraph("Tables 3 and 4.")
    yield table(
        ("Experiment", "System", EER, "Paper's", "ROC area", "Paper's"),
        [
            (name, system, results.eer(row), eer, f"{results.trials[row].curve.roc_area:.1f}", area)
            for name, (eers, areas) in YOMA_SCENARIOS.items()
            for system, eer, area in zip(
                (*SYSTEMS, "guarded"), (*eers, ""), (*areas, ""), strict=True
            )
            for row in [(name, system)]
        ],
    )
    for number, name in enumerate(YOMA_SCENARIOS, 11):
        yield _det(results, name, SYSTEMS, f"Figure {number}: {name}.")


def _thresholds(results: Results) -> Iterator[Html]:
    """Each fold's scores stay on their own scale here, since that is what is being measured."""
    yield paragraph("Past the paper: the threshold of the EER on digits, as a mean over the folds.")
    rows = []
    for share in SHARES:
        found = []
        for fold in results.folds:
            curve, base = (fold.trials["digits-radius", radius_name(s)].curve for s in (share, 0))
            kept = curve.at(base.threshold_for(base.eer)).false_accept
            found.append((curve.threshold_for(curve.eer), 100 * kept))
        rows.append((f"{share:.0%}", *(f"{mean:.2f}" for mean in np.mean(found, axis=0))))
    yield table(
        ("Frames within R", "Threshold", "False accepts at the baseline's threshold (%)"), rows
    )


def _fredouille(results: Results) -> Iterator[Html]:
    yield _claims(results, FREDOUILLE_CLAIMS)
    yield table(("Experiment", "System", EER), [(*row, results.eer(row)) for row in results.trials])
    yield _det(results, "supervised", ("12", "12345", "12+3+4+5"), "Figure 1. Supervised.")
    curves = {"12": ("p0", "12"), "P0": ("p0", "adapt"), "P1": ("p1", "adapt")}
    plot = det_plot({name: results.trials[row].curve for name, row in curves.items()})
    yield figure(plot, "Figure 2. Unsupervised.")
    yield paragraph("Table 1.")
    rows = []
    for name, published in FREDOUILLE_TABLE.items():
        for system, paper in ("adapt", published), ("guarded", ""):
            rates = results.trials[name, system].adaptation_errors
            ours = (rates.false_accept, rates.false_reject, rates.hter)
            rows.append((name, system, " / ".join(f"{100 * rate:.1f}" for rate in ours), paper))
    yield table(("Protocol", "System", "FAdA / FAdR / HTER (%)", "Paper's"), rows)
    configurations = ("IM", "IM+IA", "IM+IA+CA", "IM+CA", "IM+IA guarded")
    yield _det(results, "p2", configurations, "Figure 3. Attacks by one impostor.")
    yield _choices(results)


def _claims(results: Results, claims: Iterable[Claim]) -> Html:
    ratios = ((claim, claim.ratio(results)) for claim in claims)
    rows = [(claim.text, claim.paper, ratio, claim.verdict(ratio)) for claim, ratio in ratios]
    return table(("Claim", "Paper's ratio (of EERs, unless said)", "Ours", "Verdict"), rows)


def _choices(results: Results) -> Html:
    names = [name for name in results.folds[0].choices if ": R at" not in name]
    rows = [(name, *(f"{fold.choices[name]:.4g}" for fold in results.folds)) for name in names]
    return table(("Setting or count", *(f"Fold {n + 1}" for n in range(len(results.folds)))), rows)


def _det(results: Results, experiment: str, systems: Iterable[str], caption: str) -> Html:
    return figure(det_plot({s: results.trials[experiment, s].curve for s in systems}), caption)


def _lines(
    results: Results, series: Mapping[str, list[Row]], xs: Sequence[float], label: str, caption: str
) -> Html:
    lines = {name: (xs, [results.percent(row) for row in rows]) for name, rows in series.items()}
    return figure(line_plot(lines, label, EER), caption)


def _change(value: float, reference: float) -> str:
    return f"{value / reference - 1:+.0%}" if reference else ""
