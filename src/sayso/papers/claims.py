"""What each paper claims, as one EER over another, and whether it holds here."""

from dataclasses import dataclass
from math import inf

from sayso.papers.results import Estimate, Results, Row


@dataclass(frozen=True)
class Claim:
    """It holds if the EER of `row`, over that of `reference`, is between `low` and `high`."""

    text: str
    paper: str  # the paper's own ratio
    row: Row
    reference: Row
    low: float = -inf
    high: float = inf
    of_area: bool = False  # the ratio is of ROC areas instead

    def ratio(self, results: Results) -> Estimate:
        return (results.area_ratio if self.of_area else results.ratio)(self.row, self.reference)

    def verdict(self, ratio: Estimate) -> str:
        """It is clear if the whole interval agrees."""
        low, high = ratio.interval or (-inf, inf)
        if self.low < round(ratio.value, 2) < self.high:
            return "clearly held" if self.low < low and high < self.high else "held"
        return "clearly not held" if high < self.low or low > self.high else "not held"


def _lower(
    text: str, paper: str, experiment: str, system: str, than: str, high: float = 1
) -> Claim:
    return Claim(text, paper, (experiment, system), (experiment, than), high=high)


def yoma_claims(results: Results) -> list[Claim]:
    most = max(name for name, _ in results.trials if name.startswith("takes"))
    scenarios = {
        "scenario 1": ("scenario1", "0.70"),
        "scenario 2": ("scenario2", "0.86"),
        "scenario 1, mixed lines": ("scenario1-mixed", "0.92"),
        "scenario 2, mixed lines": ("scenario2-mixed", "0.84"),
    }
    return [
        _lower("ISVC cuts the EER on digits by 20%", "0.79", "digits", "isvc", "baseline", 0.8),
        _lower("ISVC cuts the EER on names by 40%", "0.60", "names", "isvc", "baseline", 0.6),
        *(
            Claim(
                f"ISVC cuts the ROC area on {task} by {cut:.0%}",
                paper,
                (task, "isvc"),
                (task, "baseline"),
                high=1 - cut,
                of_area=True,
            )
            for task, cut, paper in (("digits", 0.3, "0.60"), ("names", 0.6, "0.38"))
        ),
        _lower("ISVC helps with more enrolment takes too", "under 1", most, "isvc", "baseline"),
        _lower("ISVC helps on mixed lines", "0.94", "scenario1-mixed", "isvc", "baseline"),
        _lower("Adaptation helps in scenario 1", "0.95", "scenario1", "adapt", "baseline"),
        _lower("Adaptation helps on mixed lines", "0.79", "scenario1-mixed", "adapt", "baseline"),
        Claim(
            "Adaptation does harm in scenario 2",
            "1.06",
            ("scenario2", "adapt"),
            ("scenario2", "baseline"),
            low=1,
        ),
        _lower("ISVC beats adaptation in scenario 2", "0.69", "scenario2", "isvc", "adapt"),
        _lower("Both cut the EER by a third", "0.66", "scenario1", "isvc+adapt", "baseline", 2 / 3),
        *(
            _lower(f"ISVC improves adaptation in {words}", paper, name, "isvc+adapt", "adapt")
            for words, (name, paper) in scenarios.items()
        ),
    ]


FREDOUILLE_CLAIMS = [
    _lower("Five sessions beat two", "under 1", "supervised", "12345", "12"),
    Claim(
        "Incremental enrolment matches batch, within a fifth",
        "about 1",
        ("supervised", "12+3+4+5"),
        ("supervised", "12345"),
        low=0.8,
        high=1.2,
    ),
    _lower("Learning under P0 beats two sessions", "under 1", "p0", "adapt", "12"),
    _lower("Learning under P1 beats two sessions", "under 1", "p1", "adapt", "12"),
    Claim("P0 beats P1", "under 1", ("p0", "adapt"), ("p1", "adapt"), high=1),
    Claim("Five impostor updates double the EER", "over 2", ("p2", "IM+IA"), ("p2", "IM"), low=2),
    Claim(
        "Five client updates do not repair it", "over 1", ("p2", "IM+IA+CA"), ("p2", "IM"), low=1
    ),
]
